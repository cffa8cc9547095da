"""The risk kind: its contract, and how new rows are read and scored."""

from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError, Instance, Kind, Objective, Outcome, Rule
from mathmo_adapters.tabular import raw

from . import scoring, survey
from .description import describe
from .export import export

CONTRACT = (
    "fit(features, outcome, weights, about) returns the fitted state as plain data: numbers, text, lists, dicts and "
    "numeric arrays, but no objects such as scikit-learn estimators, and none of the training rows. "
    "predict(fitted, features) runs in another process, and returns a flat array with each row's probability of the "
    "event. features is a rows x columns float64 array with NaN for a missing value. about['levels'] lists 0 for each "
    "numeric column and, for each categorical one, its number of categories: they are coded from 0, and -1 is a rare "
    "or new one. outcome holds 0 or 1, and weights the sample weights to fit it with. about['folds'] numbers each "
    "row's fold from 0, for early stopping and calibration. With a follow-up time, the outcome is the event by "
    "about['horizon'], a row censored before then has weight 0, and about['time'] and about['event'] hold each row's "
    "whole follow-up for survival models; otherwise those keys are absent and all weights are 1. Constant "
    "predictions, or ones squashed towards the base rate, are rejected."
)


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    rows, levels = 200, like.inputs["about"]["levels"]
    features = np.column_stack([rng.integers(count, size=rows) if count else rng.normal(size=rows) for count in levels])
    features, outcome = features.astype(float), (features[:, 0] + rng.normal(size=rows) > features[:, 0].mean()) * 1.0
    features[rng.random(features.shape) < 0.05] = np.nan
    about = {"levels": levels, "folds": np.arange(rows) % 4}
    if "time" in like.inputs["about"]:
        about |= {"time": rng.random(rows) + 1 - outcome, "event": outcome, "horizon": 1.0}
    inputs = {"features": features, "outcome": outcome, "weights": np.ones(rows), "about": about}
    return Instance(inputs, query={"features": features[:20]})


def encoded(table: pd.DataFrame, columns: list[dict[str, Any]]) -> np.ndarray:
    try:
        return raw.encode(table, columns)
    except ValueError as error:
        raise InputError(f"{table.attrs['name']}: {error}.") from None


def read(file: Any, columns: list[dict[str, Any]]) -> Instance:
    return Instance(
        {}, query={"features": encoded(survey.read(file, only=[column["name"] for column in columns]), columns)}
    )


def table(outcome: Outcome) -> pd.DataFrame:
    return pd.DataFrame({"probability": outcome.outputs[0]})


KIND = Kind(
    "risk",
    CONTRACT,
    [
        Objective("auroc", "max", description="The chance that a row with the event is ranked above one without"),
        Objective("ece", "min", description="Expected calibration error, over ten bins of equal mass"),
    ],
    check=scoring.check,
    stand_in=stand_in,
    score=scoring.score,
    read=read,
    table=table,
    describe=describe,
    pictures=scoring.pictures,
    export=export,
    packages=("numpy", "scipy", "numba", "sklearn", "statsmodels", "pandas"),
    rule=Rule("log_loss", margin=0),
    also={
        "the simplest within noise of the best log loss": Rule("log_loss", "terms", margin=0, standard_errors=2),
        f"the best of at most {scoring.FEW_TERMS} terms": Rule("short_log_loss", margin=0),
    },
    shown=("ece_floor", "log_loss", "brier"),
    seconds=120,
    iterations=14,
)
