"""What each series of an epidemic counts, from its name and whether it is a running total."""

import re
from collections.abc import Sequence

import numpy as np

from .programs.working import is_running_total

FRESH, TOTAL = {"new", "nuovi", "daily", "weekly"}, {"total", "totale", "cumulative", "cum"}
QUALIFIERS = FRESH | TOTAL | {"number", "of", "count", "counts", "reported", "lab", "covid", "n"}
WORDS = {
    "S": "s|susceptibles?",
    "E": "e|exposed|latent",
    "I": "i|infectious|infected|infectives?|active( cases)?|prevalence|positivi|in bed",
    "R": "r|recovered|recoveries|removed|(dimessi )?guariti",
    "D": "d|deaths?|dead|deceased|fatalities|deceduti",
    "C": "c|confirmed( cases)?|cases?|infections|incidence|casi",
}
MEANINGS = {"S": "susceptible", "E": "exposed", "I": "infectious", "R": "recovered", "D": "deaths so far"}
MEANINGS |= {"C": "cases so far", "new C": "new cases", "new D": "new deaths"}


def roles_of(names: Sequence[str], history: np.ndarray) -> list[str]:
    """A key of MEANINGS for each series, or "". Of two series with one role, the first takes it."""
    roles: list[str] = []
    for name, series in zip(names, history.T, strict=True):
        words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*?\)|(?<=[a-z])(?=[A-Z])", " ", name).casefold())
        core = " ".join(word for word in words if word not in QUALIFIERS)
        role = next((role for role, pattern in WORDS.items() if re.fullmatch(pattern, core)), "")
        fresh, total = bool(FRESH & {*words}), bool(TOTAL & {*words})
        if role == "I" and (fresh or (total and is_running_total(series))):
            role = "C"
        if role in ("C", "D", "R") and (fresh or not (total or role == "R" or _accumulates(series))):
            role = f"new {role}" if role != "R" else ""
        roles.append(role if role not in roles else "")
    return roles


def _accumulates(series: np.ndarray) -> bool:
    """A total that is measured with noise falls too, but never far, while new cases come in waves."""
    peaks = np.maximum.accumulate(series)
    return is_running_total(series) or bool((series >= 0.7 * peaks - 0.01 * peaks[-1]).all())
