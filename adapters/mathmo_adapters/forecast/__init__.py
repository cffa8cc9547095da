"""Forecasting time series: the user's own, and the ecology and epidemiology problems."""

from mathmo import Option
from mathmo_adapters.registration import Bundled, adapter

OPTIONS = (
    Option("horizon", "How many steps ahead to forecast.", int),
    Option("time_column", "The column of dates or times, where it is not found."),
    Option("columns", "A series to forecast. Repeat it, or list several with commas.", many=True),
    Option("where", "Keep only the rows with COLUMN=VALUE. Repeat it for more.", many=True),
    Option("date_order", "dmy, mdy or ymd, for dates such as 01/02/2024."),
    Option("intervals", "Make `apply` add the ends of each series' 80% interval.", bool),
)
COUNTRY = Option("country", "Another country's COVID-19 counts. [default: Italy]")

plugin = Bundled(
    "forecast",
    adapter("forecast", "Forecast the time series in your file, with readable equations", "forecast.problem", OPTIONS),
    adapter(
        "ecology", "Population dynamics: hare and lynx, or your own counts", "forecast.ecology", OPTIONS, in_paper=True
    ),
    adapter(
        "epidemiology",
        "Epidemics: COVID-19 in Italy, or your own counts",
        "forecast.epidemiology",
        [*OPTIONS, COUNTRY],
        in_paper=True,
    ),
)
