"""What a column's name says about it."""

import re
from collections.abc import Hashable, Mapping, Sequence

import pandas as pd

from mathmo import tables

UNITS = "time|times|days?|weeks?|wks|months?|mos|years?|yrs?|duration|length|period"
ENDPOINTS = "survival|surv|survived|follow|followup|followed|fu|fup|os|pfs|dfs|dss|rfs|efs|event|death|censor(ed|ing)?"
PEOPLE = "patient|pat|pt|subject|subj|participant|person|customer|client|user|member|record|case|sample|study"


def words(name: Hashable) -> str:
    """In lower case with single spaces, so that PatientID and patient_id agree."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))


def has(name: Hashable, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", words(name)))


def of_a_person(name: Hashable) -> bool:
    pattern = rf"id|pid|eid|seqn|mrn|usubjid|({PEOPLE}) ?(id|identifier|no|nr|nbr|num|number|code)|patient|subject"
    return bool(re.fullmatch(pattern, words(name)))


def of_a_key(name: Hashable) -> bool:
    counters = r"unnamed \d+|index|row( ?(names?|number|no|num))?|no|nr|obs"
    return of_a_person(name) or has(name, "id|uuid|guid|identifier|ssn") or bool(re.fullmatch(counters, words(name)))


def of_follow_up(name: Hashable) -> bool:
    joined = rf"({ENDPOINTS})({UNITS})|({UNITS})(to)?(event|death)|follow ?up|survival|tte|lenfol|[dfrs]time"
    return bool(re.fullmatch(joined, words(name))) or (
        has(name, ENDPOINTS) and has(name, UNITS) and not has(name, "since|prior|previous|past")
    )


def of_time(name: Hashable) -> bool:
    """Perhaps follow-up, perhaps not."""
    return bool(re.fullmatch(rf"t|({UNITS})( in)?( ({UNITS}))?|(time|days|months|years) (to|until) .*", words(name)))


def listed(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def column(table: pd.DataFrame, name: Hashable) -> Hashable:
    return name if name in table.columns else tables.require_column(table, str(name))


def omissions(left_out: Mapping[Hashable, str]) -> list[str]:
    """A sentence for each reason."""
    return [
        f"Left out {', '.join(str(name) for name in left_out if left_out[name] == reason)}: {reason}."
        for reason in dict.fromkeys(left_out.values())
    ]
