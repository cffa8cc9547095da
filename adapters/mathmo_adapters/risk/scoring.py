"""Scores and draws a model's predictions for all folds together, and vetoes those that say nothing."""

from typing import Any

import numpy as np

from mathmo import Infeasible, Instance, Layer, Outcome, Picture, Scores

from . import metrics
from .description import count_terms, readable_fit
from .programs.model import SUREST

FEW_TERMS, MOST_SQUASH, LEAST_SPREAD = 10, 1.5, 0.1


def check(instance: Instance, output: Any) -> np.ndarray:
    risk, rows = np.asarray(output), len((instance.query or {})["features"])
    if risk.shape != (rows,) or risk.dtype.kind not in "biuf":
        raise Infeasible("predict must return a flat array with one probability for each row")
    if not ((risk >= 0) & (risk <= 1)).all():
        raise Infeasible("a probability must be a number from 0 to 1")
    return risk.astype(float)


def pooled(outcome: Outcome) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Risks, outcomes, weights and blocks."""
    each = [(case.answers.outcome, case.answers.weights, case.answers.blocks) for case in outcome.instances]
    happened, weights, blocks = map(np.concatenate, zip(*each, strict=True))
    return np.concatenate(outcome.outputs), happened, weights, blocks


def score(outcome: Outcome) -> Scores:
    risk, happened, weights, blocks = pooled(outcome)
    samples, draws = metrics.by_block(risk, happened, weights, blocks), metrics.bootstrap(*pooled(outcome))
    values = {"auroc": samples["auroc"].mean(), "ece": metrics.ece(risk, happened, weights)}
    measures = {name: samples[name].mean() for name in ("log_loss", "brier")}
    measures["ece_floor"] = metrics.ece_floor(risk, weights)
    for name, drawn in draws.items():
        measures[f"{name}_low"], measures[f"{name}_high"] = np.quantile(drawn, [0.025, 0.975])
    errors = {name: drawn.std() for name, drawn in draws.items()}
    if outcome.searched is None:  # a test only reports
        _veto(outcome, values["auroc"] - 0.5 > 2 * errors["auroc"])
    if fitted := readable_fit(outcome):
        measures["terms"] = count_terms(fitted)
        if max(map(count_terms, outcome.fitted)) <= FEW_TERMS:
            measures["short_log_loss"] = measures["log_loss"]
    return Scores(values, measures, errors, {name: each.tolist() for name, each in samples.items()})


def _veto(outcome: Outcome, beats_chance: bool) -> None:
    """Predicting about the base rate for everyone gets a fine ECE, and is of no use."""
    risk, happened, weights, _ = pooled(outcome)
    risk, spread = risk.clip(SUREST, 1 - SUREST), np.mean([each.std() for each in outcome.outputs])
    if spread < 1e-9 or not risk.std() or (spread < LEAST_SPREAD * happened.std() and not beats_chance):
        raise Infeasible("it predicts about the same risk for every row, and ranks them no better than chance")
    # Folds differ in their base rates, which would hide how a squashed model ranks the rows within each.
    level = np.concatenate([each - each.mean() for each in outcome.outputs]) + risk.mean()
    wider, certainty = metrics.timidity(level, happened, weights)
    if wider > MOST_SQUASH and certainty > 2:
        raise Infeasible("its predictions are squashed towards the base rate")


def pictures(outcome: Outcome) -> list[Picture]:
    """Every point stands for many rows."""
    risk, happened, weights, _ = pooled(outcome)
    steps = metrics.equal_mass_bins(risk, weights, 50)
    curve = [np.append(0, np.bincount(steps, weights * side)[::-1].cumsum()) for side in (1 - happened, happened)]
    false, true = ((each / each[-1]).round(3) for each in curve)
    roc = [Layer("line", false, true, "model"), Layer("dashes", [0, 1], [0, 1], "chance")]

    bins = metrics.equal_mass_bins(risk, weights)
    mass = np.bincount(bins, weights)
    predicted, observed = ((np.bincount(bins, weights * each) / mass).round(4) for each in (risk, happened))
    noise, top = 2 * np.sqrt(np.bincount(bins, weights**2 * risk * (1 - risk))) / mass, max(*predicted, *observed)
    low, high = ((predicted + side * noise).clip(0, 1).round(4) for side in (-1, 1))
    calibration = [
        Layer("band", predicted, low, "within noise", high),
        Layer("dashes", [0, top], [0, top], "perfect"),
        Layer("points", predicted, observed, "model"),
    ]
    return [
        Picture("ROC curve", roc, "false positive rate", "true positive rate", square=True),
        Picture("Calibration", calibration, "predicted risk", "observed risk", square=True),
    ]
