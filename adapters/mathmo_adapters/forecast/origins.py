"""Rolling origins: each instance holds the rows before its origin, and nothing that was derived from later ones."""

from dataclasses import dataclass

import numpy as np

from mathmo import InputError, Instance

from .reader import Series
from .seasons import find_seasons

TEST_SHARE, SHORTEST_HISTORY, MOST_HISTORY = 0.2, 7, 20_000
SEARCH_ORIGINS, TEST_ORIGINS = 20, 8


@dataclass(frozen=True)
class Answers:
    """What only the host knows about an origin. `scales` are the units in which each series' errors are added up."""

    series: Series
    origin: int
    scales: np.ndarray
    intervals: bool = False

    def truth(self, horizon: int) -> np.ndarray:
        return self.series.values[self.origin : self.origin + horizon]


def filled(values: np.ndarray) -> np.ndarray:
    """Gaps bridged by straight lines, and each end held level."""
    rows, seen = np.arange(len(values)), ~np.isnan(values)
    columns = zip(values.T, seen.T, strict=True)
    return np.column_stack([np.interp(rows, rows[at], each[at]) if at.any() else 0.0 * rows for each, at in columns])


def instance_at(answers: Answers, horizon: int) -> Instance:
    timeline = answers.series.timeline
    history = filled(answers.series.values[: answers.origin])[-MOST_HISTORY:]
    step = timeline.step if timeline.unit == "number" else 1.0
    inputs = {"history": history, "seasons": find_seasons(history, timeline.calendar), "horizon": horizon, "step": step}
    return Instance(inputs, answers, {"steps": horizon}, f"from {timeline.labels([answers.origin - 1])[0]}")


def naive_errors(values: np.ndarray, horizon: int) -> np.ndarray:
    """For each series, the root mean square error of repeating the last value, over the steps of the horizon."""
    lags = np.unique(np.linspace(1, min(horizon, len(values) - 1), 20).round().astype(int))
    errors = np.sqrt(np.mean([((values[lag:] - values[:-lag]) ** 2).mean(axis=0) for lag in lags], axis=0))
    return np.where(errors > 0, errors, np.maximum(np.abs(values[-1]), 1.0))


def split(series: Series, horizon: int) -> tuple[list[Instance], list[Instance], int]:
    """The search's origins, the test's, and the first sealed row. The last test instance forecasts past the end."""
    rows = len(series.values)
    sealed = rows - max(horizon, round(TEST_SHARE * rows))
    if sealed - horizon <= SHORTEST_HISTORY:
        raise InputError(
            f"{series.source} has too few rows for a horizon of {horizon}: {rows}, where fitting, validating and "
            f"testing need {2 * horizon + SHORTEST_HISTORY + 1}. The longest horizon for it is "
            f"{(rows - SHORTEST_HISTORY - 1) // 2}."
        )
    # Validation starts half way, or once two seasons have been seen, and stays with the recent rows.
    seasons = [round(2 * period) for period in series.timeline.calendar if 2 * period <= sealed]
    first = max(SHORTEST_HISTORY, min(max(sealed // 2, sealed - 100 * horizon, *seasons[:1]), sealed - horizon - 3))
    scales = naive_errors(filled(series.values[:sealed])[max(first - horizon, 0) :], horizon)

    def instances(first: int, last: int, count: int) -> list[Instance]:
        count *= 2 if horizon * len(series.names) < 4 else 1  # an origin with so few errors says little
        possible = [row for row in range(first, last + 1) if not np.isnan(series.values[row : row + horizon]).all()]
        if not possible:
            before, after = series.timeline.labels([first, last + horizon - 1])
            raise InputError(f"{series.source} has no values from {before} to {after}, where models are scored.")
        # A small stagger keeps the origins from all falling on one day of the week.
        picks = np.linspace(0, len(possible) - 1, count) - np.arange(count)[::-1] % 3 * (len(possible) > 4 * count)
        origins = np.unique(np.take(possible, picks.round().astype(int), mode="clip")).tolist()
        return [instance_at(Answers(series, origin, scales), horizon) for origin in origins]

    future = instance_at(Answers(series, rows, scales), horizon)
    return (
        instances(first, sealed - horizon, SEARCH_ORIGINS),
        [*instances(sealed, rows - horizon, TEST_ORIGINS), future],
        sealed,
    )
