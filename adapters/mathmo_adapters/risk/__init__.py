"""Predicting the risk of an event."""

from mathmo import Option
from mathmo_adapters.registration import Bundled, adapter

HORIZON = Option("horizon", "Predict the event by this time, in the units of the follow-up column.", float)
SHARED = (
    Option("keep", "A column to use although it seems to give the answer away. Repeat it for more.", many=True),
    Option("drop", "A column to leave out. Repeat it for more.", many=True),
    Option("group", "A column, such as a patient or a site, whose rows must stay on one side of every split."),
    Option("interpretability", "Make interpretability a third objective.", bool),
)
OWN_TABLE = (
    Option("target", "The column that holds the outcome."),
    Option("event", "The value of the outcome that counts as the event. [default: Yes, Dead, 1 or the like]"),
    Option("follow_up", "The column of time to the event or to the last contact. [default: found by its name]"),
    HORIZON,
    *SHARED,
)
ALL_CYCLES = Option("all_cycles", "Use ten survey cycles, 2001 to 2023, which are downloaded once.", bool)

plugin = Bundled(
    "risk",
    adapter("risk", "The risk of an event, from your table", "risk.problem", OWN_TABLE),
    adapter("nhanes", "Heart attack in the NHANES health survey", "risk.nhanes", [ALL_CYCLES, *SHARED]),
    adapter(
        "seer", "Five-year mortality in the SEER breast cancer registry", "risk.seer", [HORIZON, *SHARED], in_paper=True
    ),
)
