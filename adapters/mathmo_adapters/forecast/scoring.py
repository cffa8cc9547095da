"""Checks and scores forecasts, and turns validation errors into intervals."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from mathmo import Infeasible, Instance, Outcome, Scores

LEVEL, DIVERGENCE = 0.8, 30


def check(instance: Instance, output: Any) -> np.ndarray:
    history, forecast = instance.inputs["history"], np.asarray(output, dtype=float)
    shape = (instance.inputs["horizon"], history.shape[1])
    if forecast.shape != shape and (forecast.shape, 1) != (shape[:1], shape[1]):
        raise Infeasible(f"the forecast has the shape {forecast.shape}, not {shape}")
    forecast = forecast.reshape(shape)
    reach = DIVERGENCE * np.maximum(np.ptp(history, axis=0), instance.answers.scales) * max(1, shape[0] / len(history))
    if not (np.abs(forecast - history[-1]) <= reach).all():
        raise Infeasible("the forecast diverges")
    return forecast


def root_mean_square(errors: np.ndarray, axis: Any) -> np.ndarray:
    """Over what was observed, and NaN where nothing was."""
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.nansum(errors**2, axis) / (~np.isnan(errors)).sum(axis))


def half_widths(errors: np.ndarray, independent: int) -> np.ndarray:
    """For each step and series. A few origins give a ragged spread, so it is smoothed as a power of the step."""
    steps, widths = np.log(np.arange(1, errors.shape[1] + 1)), []
    for spread in root_mean_square(errors, 0).T:
        known = spread > 0
        power = np.clip(np.polyfit(steps[known], np.log(spread[known]), 1)[0], 0, 2) if known.sum() > 1 else 0.0
        shape = np.exp(power * steps)
        widths.append(shape * np.nan_to_num(root_mean_square(spread / shape, 0)))
    return np.column_stack(widths) * stdtrit(independent, (1 + LEVEL) / 2)


def score(outcome: Outcome) -> Scores:
    """`rmse` is the mean over the origins, with each series in units of its scale."""
    horizon, answers = len(outcome.outputs[0]), [instance.answers for instance in outcome.instances]
    pairs = [(each, forecast) for each, forecast in zip(answers, outcome.outputs, strict=True) if len(each.truth(1))]
    errors = np.array([forecast - each.truth(horizon) for each, forecast in pairs])
    scaled = errors / answers[0].scales
    by_origin = root_mean_square(scaled, (1, 2))
    # Forecasts that overlap share their luck, so they count as one sample.
    independent = int(
        np.clip((pairs[-1][0].origin - pairs[0][0].origin) // horizon + 1, min(2, len(pairs)), len(pairs))
    )
    samples = [block.mean() for block in np.array_split(by_origin, independent)]
    own_units = root_mean_square(errors, (0, 1))
    measures = {f"rmse {name}": error for name, error in zip(answers[0].series.names, own_units, strict=True)}
    kept = {}
    if outcome.searched:
        inside = np.abs(errors) <= np.array(outcome.searched.kept["half_widths"])
        measures["coverage"] = inside[~np.isnan(errors)].mean()
    else:
        kept = {"half_widths": half_widths(errors, independent)}
    return Scores({"rmse": float(by_origin.mean())}, measures, by_instance={"rmse": samples}, kept=kept)
