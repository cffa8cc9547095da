"""What each series of an epidemic counts, from its name and whether it is a running total."""

import re
from collections.abc import Sequence

import numpy as np

from .programs.working import is_running_total

QUALIFIERS = r"total|totale|cumulative|cum|new|nuovi|daily|weekly|number|of|count|counts|reported|lab|covid|n"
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
        core = " ".join(word for word in words if not re.fullmatch(QUALIFIERS, word))
        role = next((role for role, pattern in WORDS.items() if re.fullmatch(pattern, core)), "")
        if role == "I" and ({"new", "nuovi", "daily"} & {*words} or (is_running_total(series) and "total" in words)):
            role = "C"
        if role in ("C", "D") and not _accumulates(series):
            role = f"new {role}"
        roles.append(role if role not in roles else "")
    return roles


def _accumulates(series: np.ndarray) -> bool:
    """A total that is measured with noise falls too, but never far, while new cases come in waves."""
    peaks = np.maximum.accumulate(series)
    return is_running_total(series) or bool((series >= 0.7 * peaks - 0.01 * peaks[-1]).all())
