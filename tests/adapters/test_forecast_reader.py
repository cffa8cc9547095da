from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmo
from mathmo import InputError
from mathmo_adapters.forecast.reader import chosen, read_series
from mathmo_adapters.forecast.roles import roles_of
from mathmo_adapters.forecast.seasons import find_seasons
from mathmo_adapters.forecast.timeline import regular


def sample(rows=40, frequency="D"):
    rng = np.random.default_rng(0)
    values = {"hares": rng.integers(10, 99, rows), "lynx": rng.uniform(1, 9, rows).round(2)}
    return pd.DataFrame({"date": pd.date_range("2021-01-04", periods=rows, freq=frequency), **values})


def saved(table, **keywords):
    table.to_csv("data.csv", **{"index": False} | keywords)
    return "data.csv"


def in_parts(table):
    return table.assign(Year=table.date.dt.year, Month=table.date.dt.month, Day=table.date.dt.day).drop(columns="date")


FORMS = {
    "newest first": lambda table: saved(table[::-1]),
    "shuffled": lambda table: saved(table.sample(frac=1, random_state=0)),
    "long": lambda table: saved(table.melt("date", var_name="species")),
    "european": lambda table: saved(table, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "row numbers": lambda table: saved(table, index=True),
    "time last": lambda table: saved(table[["hares", "lynx", "date"]]),
    "parts of a date": lambda table: saved(in_parts(table)),
    "spreadsheet days": lambda table: saved(table.assign(date=44200 + table.index)),
    "packed": lambda table: saved(table, date_format="%Y%m%d"),
    "times in the header": lambda table: saved(table.set_index("date").T, index=True, index_label="species"),
    "an indexed DataFrame": lambda table: table.set_index("date"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_same_series(form):
    series = read_series(FORMS[form](sample()))
    assert series.names == ["hares", "lynx"]
    assert series.timeline.labels([0, 40]) == ["2021-01-04", "2021-02-13"]
    np.testing.assert_array_equal(series.values, sample()[["hares", "lynx"]])


@settings(max_examples=30)
@given(
    st.sampled_from(["D", "B", "W", "2W", "28D", "MS", "ME", "QS", "YE", "h", "15min"]),
    st.sets(st.integers(1, 37), max_size=8),
)
def test_the_grid_survives_gaps_and_goes_on_as_the_calendar_does(frequency, gaps):
    times = sample(45, frequency).date
    timeline, rows, even = regular(times[:40].drop(list(gaps)))
    assert even
    assert rows.tolist() == sorted({*range(40)} - gaps)
    assert pd.to_datetime(timeline.labels(range(45))).tolist() == times.tolist()


def test_a_row_a_year_with_a_column_a_month_is_one_series():
    months = pd.date_range("2001-01-01", periods=12, freq="MS").strftime("%b")
    series = read_series(
        saved(pd.DataFrame(np.arange(36).reshape(3, 12), [2001, 2002, 2003], months), index=True, index_label="Year")
    )
    assert series.values[:, 0].tolist() == list(range(36))
    assert series.timeline.labels([36]) == ["2004-01-01"]


def test_rounded_years_keep_their_step():
    timeline, rows, even = regular(pd.Series((1949 + np.arange(60) / 12).round(2)))
    assert even
    assert rows.tolist() == list(range(60))
    assert timeline.calendar == [12]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: pd.concat([table, table[5:6]]), "rows 7 and 42: duplicate time 2021-01-09"),
        (lambda table: table[:5], "too few rows: 5"),
        (lambda table: table[:14], "too few rows for a horizon of 5"),
        (lambda table: table.assign(date=[f"01/{n % 12 + 1:02}/{2000 + n // 12}" for n in range(40)]), "ambiguous"),
        (lambda table: table.assign(lynx=[*table.lynx[:-1], "lots"]), "row 41, column 'lynx': 'lots' is not a number"),
        (
            lambda table: table.assign(date=table.date.mask(table.index == 3)),
            "row 5, column 'date': the time is missing",
        ),
        (lambda table: table.assign(date=table.date.mask(table.index == 3, "2201-01-07")), "mostly gaps.*2201"),
        (lambda table: table[["date"]].assign(note="dry"), "no column of numbers"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        mathmo.load_problem("forecast", saved(change(sample())), horizon=5)


def test_an_llm_is_told_headings_but_not_the_names_in_cells():
    assert "hares" in mathmo.load_problem("forecast", sample()).description
    for form in ("long", "times in the header"):
        assert "hares" not in mathmo.load_problem("forecast", FORMS[form](sample())).description


def test_a_total_that_drops_to_nothing_is_missing_from_there():
    table = sample().assign(recovered=np.where(np.arange(40) < 30, np.arange(40) * 3, 0))
    series = read_series(table)
    assert np.isnan(series.values[:, 2]).tolist() == [False] * 30 + [True] * 10
    assert chosen(series, []).names == ["hares", "lynx"]
    assert chosen(series, ["Lynx,recovered"]).values.shape == (30, 2)


def test_no_instance_depends_on_rows_after_its_origin():
    table = sample(80).astype({"hares": float})
    table.loc[::3, "hares"] = np.nan
    problem = mathmo.load_problem("forecast", table, horizon=4)
    for index, instance in list(enumerate([*problem.search, *problem.test]))[::4]:
        later = table.assign(hares=table.hares.mask(table.index >= instance.answers.origin, table.hares * 7))
        other = mathmo.load_problem("forecast", later, horizon=4)
        assert [*other.search, *other.test][index].fingerprint == instance.fingerprint
    assert problem.search[-1].answers.origin + 4 <= problem.test[0].answers.origin


@settings(max_examples=20)
@given(st.integers(4, 30), st.integers(0, 99))
def test_a_season_is_found_under_a_trend_and_not_in_a_random_walk(period, seed):
    noise, rows = np.random.default_rng(seed).normal(size=(300, 1)), np.arange(300)[:, None]
    assert find_seasons(0.1 * rows + 3 * np.sin(2 * np.pi * rows / period) + noise, []) == pytest.approx(
        [period], abs=1
    )
    assert find_seasons(noise.cumsum(axis=0), [7.0]) == []


def test_roles_come_from_names_and_shapes():
    wave = np.sin(np.linspace(0, 3, 30))
    history = np.column_stack([wave.cumsum(), wave, wave, wave, wave])
    assert roles_of(["Total Cases", "cases", "daily_deaths", "I", "rain"], history) == ["C", "new C", "new D", "I", ""]


@pytest.mark.parametrize(
    ("problem", "file", "count"),
    [
        ("ecology", "ecology/lynxhare.csv", 2),
        ("ecology", "ecology/gause_1934_book_f32.csv", 2),
        ("ecology", "ecology/huffaker_1963.csv", 2),
        ("ecology", "ecology/mclaren_1994_f03.csv", 5),
        ("epidemiology", "epidemiology/dpc-covid19-ita-andamento-nazionale.csv", 5),
    ],
)
def test_public_files(public_data, problem, file, count):
    assert len(mathmo.load_problem(problem, public_data / file).context["names"]) == count


def test_italy_ends_where_recoveries_do(public_data):
    history = mathmo.load_problem("epidemiology").test[-1].inputs["history"]
    assert history.shape == (561, 3)
    assert history[-1, 2] == 4_144_608


def test_a_country_is_the_sum_of_its_provinces(monkeypatch):
    days = [f"{day.month}/{day.day}/{day:%y}" for day in sample().date]
    places = {"Province/State": ["North", "South", ""], "Country/Region": ["Utopia"] * 2 + ["Oz"], "Lat": 0, "Long": 0}
    Path("epidemiology").mkdir()
    for count in ("confirmed", "deaths", "recovered"):
        table = pd.DataFrame(places | {day: [index, 1, 5] for index, day in enumerate(days)})
        table.to_csv(f"epidemiology/time_series_covid19_{count}_global.csv", index=False)
    monkeypatch.setenv("MATHMO_DATA", ".")
    assert mathmo.load_problem("epidemiology", country="utopia").test[-1].inputs["history"][-1].tolist() == [40] * 3
    with pytest.raises(InputError, match="Try Utopia"):
        mathmo.load_problem("epidemiology", country="Utopya")
