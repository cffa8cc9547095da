"""NHANES: whether an adult has had a heart attack."""

from typing import Any

from mathmo import InputError, Problem, tables
from mathmo_adapters.tabular import names
from mathmo_datasets import health

from . import survey
from .problem import from_table

OUTCOME = "MCQ160E"
PREDICTORS = (
    *("RIDAGEYR", "RIAGENDR", "RIDRETH1", "DMDEDUC2", "INDFMPIR"),
    *("BPQ020", "BPQ080", "DIQ010", "SMQ020", "SMQ040", "MCQ300A"),
    *("BMXBMI", "BMXWAIST", "BPXSY1", "BPXDI1", "LBXTC", "LBDHDD", "LBXGH", "LBXBPB", "LBXBCD"),
)
REMARK = "The outcome is a past heart attack that the person reports, so the model is no forecast of future ones."


def build(*files: Any, all_cycles: bool = False, **options: Any) -> Problem:
    if files and all_cycles:
        raise InputError("Give either your own files or --all-cycles.")
    sources = files or (health.nhanes_all_cycles() if all_cycles else [health.NHANES])
    named = [name.upper() for option in ("keep", "drop", "group") for name in names.listed(options.get(option))]
    table = survey.read(*sources, only=[OUTCOME, *PREDICTORS, *named])
    target = tables.require_column(table, OUTCOME, "heart_attack")
    return from_table("nhanes", table, target, remarks=[REMARK], **options)
