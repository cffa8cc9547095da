"""The health tables: two that are bundled, and ten cycles of NHANES that are not."""

import os
from pathlib import Path

from mathmo_datasets.downloads import fetch

NHANES = Path(__file__).with_name("nhanes_2017_2018.csv.gz")
SEER = Path(__file__).with_name("seer_breast_cancer.csv.gz")

JOINED = "nhanes/nhanes_2001_2023_heart_attack.csv"
CDC = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public"
CYCLES = dict(zip("BCDEFGHIJ", range(2001, 2018, 2), strict=True)) | {"L": 2021}
LABORATORY = {"B": ("L13", "L10", "L06"), "C": ("L13", "L10", "L06BMT")}


def components(cycle: str) -> list[str]:
    pressure = ["BPX"] * (cycle != "L")  # since measured with another instrument, under other names
    laboratory = LABORATORY.get(cycle, ("TCHOL", "HDL", "GHB", "PBCD"))
    return [f"{name}_{cycle}" for name in ("DEMO", "MCQ", "BMX", "BPQ", "DIQ", "SMQ", *pressure, *laboratory)]


def nhanes_all_cycles() -> list[Path]:
    """The joined table under MATHMO_DATA, or else the CDC's files. It revises them in place, so none has a checksum."""
    if (folder := os.environ.get("MATHMO_DATA")) and Path(folder, JOINED).is_file():
        return [Path(folder, JOINED)]
    return [
        fetch(f"nhanes/xpt/{name}.xpt", f"{CDC}/{year}/DataFiles/{name}.xpt", None)
        for cycle, year in CYCLES.items()
        for name in components(cycle)
    ]
