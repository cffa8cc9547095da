"""Public time series: hare and lynx pelts, which are bundled, and COVID-19 counts, which are downloaded."""

import difflib
from importlib.resources import files

import pandas as pd

from mathmo import InputError
from mathmo_datasets.downloads import fetch

JHU = "https://raw.githubusercontent.com/CSSEGISandData/COVID-19/master/csse_covid_19_data/csse_covid_19_time_series"
COUNTS = ("confirmed", "deaths", "recovered")


def hare_and_lynx() -> pd.DataFrame:
    """Thousands of pelts a year, 1845 to 1935."""
    with files("mathmo_datasets").joinpath("hare_lynx.csv").open("rb") as stream:
        return pd.read_csv(stream)


def covid(country: str) -> pd.DataFrame:
    """A country's running totals by date, summed over its provinces, as Johns Hopkins University published them."""
    return pd.DataFrame({count: _covid_count(count, country) for count in COUNTS}).rename_axis("date").reset_index()


def _covid_count(count: str, country: str) -> pd.Series:
    name = f"time_series_covid19_{count}_global.csv"
    # The archive is frozen, but copies differ in their line endings, so no one checksum fits.
    file = fetch(f"epidemiology/{name}", f"{JHU}/{name}", None)
    try:
        table = pd.read_csv(file, index_col="Country/Region").drop(columns=["Province/State", "Lat", "Long"])
        dates = pd.to_datetime(table.columns, format="%m/%d/%y")
    except (ValueError, KeyError):
        raise InputError(f"{file} is not the table that Johns Hopkins University published. Delete it.") from None
    countries = {each.casefold().rstrip("*"): each for each in table.index}
    if (wanted := country.strip().casefold().rstrip("*")) not in countries:
        near = [countries[each] for each in difflib.get_close_matches(wanted, countries, cutoff=0.5)]
        raise InputError(
            f"The COVID-19 data have no country {country!r}. Try {' or '.join(near or ['US', 'Germany'])}."
        )
    return table.loc[[countries[wanted]]].sum().set_axis(dates)
