"""Made-up files of every kind and any size, which nothing was tuned on."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

OPTIONS: dict[str, dict[str, Any]] = {
    "tsp": {},
    "jss": {},
    "vrp": {"capacity": 60},
    "forecast": {"horizon": 7},
    "risk": {"target": "outcome"},
    "regression": {"target": "y"},
}


def frame(kind: str, rows: int, seed: int = 0) -> pd.DataFrame:
    rng, count = np.random.default_rng([rows, seed]), np.arange(rows)
    if kind in ("tsp", "vrp"):
        places = pd.DataFrame(rng.uniform(0, 100, (rows, 2)).round(3), columns=["x", "y"])
        places.insert(0, "name", [f"stop {row}" for row in count])
        return places if kind == "tsp" else places.assign(demand=np.r_[0, rng.integers(1, 20, rows - 1)])
    if kind == "jss":
        machines = rng.permuted((count % 10).reshape(-1, 10), axis=1).ravel()
        return pd.DataFrame({"job": count // 10, "machine": machines, "duration": rng.integers(1, 99, rows)})
    if kind == "forecast":
        levels = 200 + 20 * np.sin(count[:, None] / [3, 5, 8, 13]) + rng.normal(0, 3, (rows, 4))
        times = pd.date_range("1990-01-01", periods=rows, freq="D" if rows < 50_000 else "h", name="date")
        return pd.DataFrame(levels.round(2), times, ["north", "south", "east", "west"]).reset_index()
    table = pd.DataFrame(rng.uniform(1, 5, (rows, 12)).round(4)).add_prefix("x")
    signal = table["x0"] * np.sqrt(table["x1"]) / table["x2"] + rng.normal(0, 0.1, rows)
    if kind == "regression":
        return table.assign(y=signal.round(4))
    outcome = np.where(signal + rng.logistic(size=rows) > 3, "yes", "no")
    return table.assign(clinic=rng.choice(["north", "south", "east"], rows), outcome=outcome)


def write(kind: str, rows: int, seed: int = 0, suffix: str = "csv") -> Path:
    file, table = Path(f"{kind}-{rows}-{seed}.{suffix}"), frame(kind, rows, seed)
    {"xlsx": table.to_excel, "parquet": table.to_parquet}.get(suffix, table.to_csv)(file, index=False)
    return file
