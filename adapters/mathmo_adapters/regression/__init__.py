"""Finding equations in a table."""

from mathmo import Option
from mathmo_adapters.registration import Bundled, adapter

OPTIONS = (
    Option("target", "The column to find an equation for."),
    Option("keep", "A column to use although it looks like an identifier. Repeat it for more.", many=True),
    Option("drop", "A column to leave out. Repeat it for more.", many=True),
    Option("group", "A column, such as a subject or a batch, whose rows must stay on one side of every split."),
)

plugin = Bundled(
    "regression", adapter("regression", "An equation for one column of your table", "regression.problem", OPTIONS)
)
