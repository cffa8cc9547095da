"""The TSPLIB format (Reinelt 1991), with its own rounding rules, so that published optima are reproduced."""

import re
import warnings

import numpy as np

from mathmo import InputError

from .geometry import Metric, check_size, pairwise, squared

KEYWORD = re.compile(r"^[ \t]*(?:(\w+_SECTION|EOF)\b[ \t]*:?|([A-Z_]+)[ \t]*:(.*)|#.*)", re.MULTILINE | re.IGNORECASE)


def _nearest(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5)


def _geographical(place: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Coordinates are degrees.minutes, and the format fixes pi and the earth's radius."""
    one, others = (3.141592 * (np.trunc(x) + 5 * (x - np.trunc(x)) / 3) / 180 for x in (place, places))
    across = np.cos(one[1] - others[:, 1])
    cosine = ((1 + across) * np.cos(one[0] - others[:, 0]) - (1 - across) * np.cos(one[0] + others[:, 0])) / 2
    return np.floor(6378.388 * np.arccos(np.clip(cosine, -1, 1)) + 1)


METRICS: dict[str, Metric] = {
    "EUC": lambda one, others: _nearest(np.sqrt(squared(one, others))),
    "CEIL": lambda one, others: np.ceil(np.sqrt(squared(one, others))),
    "ATT": lambda one, others: np.ceil(np.sqrt(squared(one, others) / 10)),
    "MAN": lambda one, others: _nearest(abs(others - one).sum(axis=1)),
    "MAX": lambda one, others: _nearest(abs(others - one).max(axis=1)),
    "GEO": _geographical,
}


class Document:
    """A file's keywords, and the numbers in its sections."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.fields, self._sections = name, dict[str, str](), dict[str, str]()
        text = re.sub(r"(?m)^[ \t]*#.*", "", text) if "#" in text else text
        marks = list(KEYWORD.finditer(text))
        for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
            if mark[1]:
                self._sections[mark[1].upper()] = text[mark.end() : end]
            else:
                self.fields[mark[2].upper()] = mark[3].strip().upper()

    def __contains__(self, section: str) -> bool:
        return section in self._sections

    def word(self, keyword: str, default: str | None = None) -> str:
        if words := self.fields.get(keyword, "").split():
            return words[0]
        if default is None:
            raise InputError(f"{self.name} has no {keyword} line.")
        return default

    def numbers(self, section: str, count: int | None = None) -> np.ndarray:
        if section not in self:
            raise InputError(f"{self.name} has no {section}.")
        text = self._sections[section].strip()
        try:
            with warnings.catch_warnings(action="error"):  # older numpy only warns of a word, and stops there
                values = np.fromstring(text, sep=" ")
        except (ValueError, DeprecationWarning):
            word = next((word for word in text.split() if not re.fullmatch(r"[-+]?\d*\.?\d*([eE][-+]?\d+)?", word)), "")
            raise InputError(f"{self.name}: {word!r:.40} in its {section} is not a number.") from None
        if count is not None and len(values) != count:
            raise InputError(f"{self.name}: its DIMENSION needs {count} numbers in {section}, which has {len(values)}.")
        return values


def check_opening(name: str, text: str) -> None:
    """So that a file that is too large need not be read."""
    if dimension := re.search(r"(?im)^\s*DIMENSION\s*:\s*([0-9]{1,18})\s", text):
        check_size(name, int(dimension[1]))


def parse(name: str, text: str) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    """Distances, coordinates if there are any, and the cities' labels."""
    document = Document(name, text)
    if (kind := document.word("TYPE", "TSP")) not in ("TSP", "ATSP"):
        raise InputError(f"{name} is of TYPE {kind}, and this problem takes TSP or ATSP.")
    if "FIXED_EDGES_SECTION" in document:
        raise InputError(f"{name} has a FIXED_EDGES_SECTION, which is not supported.")
    if not re.fullmatch("[0-9]{1,18}", dimension := document.word("DIMENSION")):
        raise InputError(f"{name}: the DIMENSION {dimension!r:.40} is not a whole number.")
    check_size(name, cities := int(dimension))
    weights = document.word("EDGE_WEIGHT_TYPE")
    if weights == "EXPLICIT":
        return _matrix(document, cities), None, [str(city + 1) for city in range(cities)]
    metric, _, axes = weights.partition("_")
    if metric not in METRICS:
        raise InputError(f"{name}: the EDGE_WEIGHT_TYPE {weights} is not supported.")
    width = 4 if axes == "3D" else 3
    rows = document.numbers("NODE_COORD_SECTION", cities * width).reshape(cities, width)
    rows = rows[np.argsort(rows[:, 0])]
    if len(np.unique(rows[:, 0])) < cities:
        raise InputError(f"{name}: two cities in its NODE_COORD_SECTION have the same number.")
    points = np.ascontiguousarray(rows[:, 1:])
    return pairwise(points, METRICS[metric]), points if width == 3 else None, [f"{label:g}" for label in rows[:, 0]]


def tour(name: str, text: str) -> np.ndarray:
    """The first tour of a .tour file, with cities from 0."""
    cities = np.append(Document(name, text).numbers("TOUR_SECTION"), -1)
    return cities[: np.argmax(cities == -1)] - 1


def _matrix(document: Document, cities: int) -> np.ndarray:
    layout = document.word("EDGE_WEIGHT_FORMAT")
    if layout == "FULL_MATRIX":
        return document.numbers("EDGE_WEIGHT_SECTION", cities**2).reshape(cities, cities)
    if not (parts := re.fullmatch("(UPPER|LOWER)(_DIAG)?_(ROW|COL)", layout)):
        raise InputError(f"{document.name}: the EDGE_WEIGHT_FORMAT {layout} is not supported.")
    triangle = np.tri(cities, k=0 if parts[2] else -1, dtype=bool)
    if (parts[1] == "UPPER") == (parts[3] == "ROW"):  # one triangle by columns is the other by rows
        triangle = triangle.T
    matrix = np.zeros((cities, cities))
    matrix[triangle] = matrix.T[triangle] = document.numbers("EDGE_WEIGHT_SECTION", triangle.sum())
    return matrix
