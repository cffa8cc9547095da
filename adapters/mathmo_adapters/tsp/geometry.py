"""Distance matrices from places."""

from collections.abc import Callable

import numpy as np

from mathmo import InputError

MOST_CITIES = 5000
EARTH_KM = 6371.0088

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From one place and all places to the distances between them."""


def check_size(name: str, cities: int) -> None:
    if not 3 <= cities <= MOST_CITIES:
        raise InputError(f"{name} has {cities:,} cities. A tour needs at least 3, and the limit is {MOST_CITIES:,}.")


def pairwise(points: np.ndarray, metric: Metric) -> np.ndarray:
    """A row at a time, so that nothing larger than the result is ever held."""
    matrix = np.empty((len(points), len(points)))
    with np.errstate(all="ignore"):
        for index, point in enumerate(points):
            matrix[index, index:] = matrix[index:, index] = metric(point, points[index:])
    np.fill_diagonal(matrix, 0)
    return matrix


def squared(point: np.ndarray, points: np.ndarray) -> np.ndarray:
    return sum((points[:, axis] - value) ** 2 for axis, value in enumerate(point))  # type: ignore[return-value]


def euclidean(points: np.ndarray) -> np.ndarray:
    return pairwise(points, lambda point, others: np.sqrt(squared(point, others)))


def great_circle(degrees: np.ndarray) -> np.ndarray:
    """Kilometres between rows of latitude and longitude."""
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    chords = euclidean(np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]))
    chords /= 2
    np.arcsin(np.minimum(chords, 1, out=chords), out=chords)
    chords *= 2 * EARTH_KM
    return chords
