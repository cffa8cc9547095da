"""Reading a user's table: the outcome, the columns that are left out, the splits, and NHANES and SEER."""

import functools
import http.server
import json
import math
import struct
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmo
from mathmo import InputError
from mathmo_adapters.risk import survey
from mathmo_adapters.risk.kind import KIND
from mathmo_adapters.tabular import dealing, raw
from mathmo_datasets import health


def patients(rows=600):
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, rows).round()
    died = rng.random(rows) < 1 / (1 + np.exp(1 - (age - 60) / 10))
    columns = {"age": age, "bmi": rng.normal(27, 4, rows).round(2), "ward": rng.choice(["East", "West", "North"], rows)}
    return pd.DataFrame(columns | {"died": np.where(died, "Yes", "No")})


def load(table, target="died", **options):
    return mathmo.load_problem("risk", table, target=target, **options)


def used(problem):
    return [column["name"] for column in problem.context["columns"]]


def said(problem):
    return " ".join(problem.notes)


@pytest.mark.parametrize(
    ("yes", "no"), [("Yes", "No"), ("Dead", "Alive"), (1, 0), (True, False), (1, -1), ("y", "n"), ("Stroke", "None")]
)
def test_the_event_is_found_and_named(yes, no):
    table = patients()
    problem = load(table.assign(died=table["died"].map({"Yes": yes, "No": no})))
    assert problem.test[0].fingerprint == load(table).test[0].fingerprint
    assert f"The event is died = {1 if yes is True else yes}:" in said(problem)


def test_the_event_can_be_chosen():
    assert load(patients()).test[0].inputs["outcome"].mean() < 0.4
    assert load(patients(), event="no").test[0].inputs["outcome"].mean() > 0.6


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": None}, "Name the outcome with --target"),
        ({}, {"target": "dead"}, "no column named 'dead'"),
        ({"died": "No"}, {}, "one value only"),
        ({"died": ["Yes"] * 5 + ["No"] * 595}, {}, "Too few events"),
        ({}, {"target": "ward"}, "has 3 values"),
        ({}, {"event": "maybe"}, "is never 'maybe'"),
        ({"status": [1, 2] * 300}, {"target": "status"}, "Say which is the event"),
        ({}, {"horizon": 5.0}, "--follow-up"),
        ({"t": -1.0}, {"follow_up": "t"}, "negative"),
        ({"t": np.arange(600) / 7}, {"follow_up": "t", "horizon": 1000.0}, "Too few events"),
        ({}, {"group": "ward"}, "has 3 groups"),
        ({}, {"keep": ["died"]}, "Cannot keep"),
        ({}, {"drop": ["age", "bmi", "ward"]}, "No column is left"),
        ({"bmi": ["2o.5", *map(str, np.arange(599) / 7)]}, {}, "row 1, column 'bmi': '2o.5' is not a number"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        load(patients().assign(**change), **options)


def leaks():
    rng, died = np.random.default_rng(1), (patients()["died"] == "Yes").to_numpy()
    return {
        "PatientID": rng.integers(10**6, size=600),
        "position": np.argsort(np.argsort(died, kind="stable")),
        "name": [f"person {number}" for number in range(600)],
        "seen": pd.date_range("2020-01-01", periods=600).strftime("%d/%m/%Y"),
        "age at event": np.where(died, rng.integers(40, 90, 600), np.nan),
        "cause": np.where(died & (rng.random(600) < 0.5), "heart", None),
        "discharge": np.where(died ^ (rng.random(600) < 0.02), "morgue", "home"),
        "marker": 6 * died + rng.normal(size=600),
        "payout": np.where(died & (rng.random(600) < 0.7), rng.random(600), 0),
    }


@pytest.mark.parametrize("name", leaks())
def test_a_column_that_gives_the_answer_away_is_left_out(name):
    problem = load(patients().assign(**{name: leaks()[name]}))
    assert used(problem) == ["age", "bmi", "ward"]
    assert f"Left out {name}: " in said(problem)


def test_a_strong_predictor_stays_and_a_leak_can_be_kept():
    strong = 2 * (patients()["died"] == "Yes") + np.random.default_rng(1).normal(size=600)
    problem = load(patients().assign(strong=strong, marker=leaks()["marker"]), keep=["Marker"])
    assert used(problem)[3:] == ["strong", "marker"]


def test_no_rare_value_is_stored_and_no_value_is_described():
    table = patients()
    table.loc[:2, "ward"] = "Isolation"
    problem = load(table)
    assert "Isolation" not in json.dumps([problem.context, problem.notes])
    assert not any(value in problem.description for value in ("East", "Yes"))


@pytest.mark.parametrize(("name", "options"), [("family", {"group": "family"}), ("patient_id", {}), (None, {})])
def test_groups_and_copies_never_straddle_a_split(name, options):
    people = patients(200).assign(bmi=np.random.default_rng(0).random(200), height=np.arange(200) / 7)
    table = pd.concat([people.assign(**{name: people.index}) if name else people] * 3, ignore_index=True)
    problem = load(table.assign(age=table["age"] + table.index // 200 * bool(name)), **options)
    for instance in [*problem.search, *problem.test]:
        training, folds = instance.inputs["features"][:, 1], instance.inputs["about"]["folds"]
        assert not {*training} & {*instance.query["features"][:, 1]}
        assert not {*training[folds == 0]} & {*training[folds != 0]}


@settings(max_examples=30)
@given(st.integers(20, 200), st.integers(20, 500))
def test_folds_are_stratified(events, others):
    event = np.repeat([1.0, 0.0], [events, others])
    hands = dealing.deal(event, np.arange(len(event)), 5)
    assert np.ptp(np.bincount(hands, event)) <= 1
    assert np.ptp(np.bincount(hands)) <= 1


def test_sealed_rows_shape_nothing_that_the_search_sees():
    table = patients()
    sealed = dealing.sealed_rows((table["died"] == "Yes").to_numpy(float), np.arange(600))
    changed = table.assign(ward=table["ward"].mask(sealed, "South"), age=table["age"].mask(sealed, 0))
    assert [each.fingerprint for each in load(changed).search] == [each.fingerprint for each in load(table).search]


def test_a_spreadsheets_file_is_read_like_a_clean_one():
    table = patients()
    messy = table.assign(ward=table["ward"].where(table.index % 3 > 0, table["ward"].str.upper() + " "))
    Path("messy.csv").write_text("Ward audit\n\n" + messy.to_csv(sep=";", decimal=",", index=False))
    assert load("messy.csv", "DIED").test[0].fingerprint == load(table).test[0].fingerprint


@pytest.mark.parametrize(
    ("cell", "value"), [("1,5", 1.5), ("$1,200.50", 1200.5), ("45%", 45), ("<5", 5), ("90+", 90), ("1,200", None)]
)
def test_numbers_with_marks(cell, value):
    assert raw.number(cell) == value


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_survives_being_text(value):
    assert raw.number(repr(value)) == value


def test_new_rows_are_matched_by_name_and_may_hold_new_categories():
    columns = load(patients()).context["columns"]
    new = pd.DataFrame({"extra": 1, "Ward": ["west", "Annex", None], "BMI": [20, None, 30], "age": 50})
    expected = [[50, 20, 2], [50, np.nan, raw.OTHER], [50, 30, np.nan]]
    np.testing.assert_array_equal(KIND.read(new, columns=columns).query["features"], expected)
    with pytest.raises(InputError, match="column named 'age'"):
        KIND.read(new.drop(columns="age"), columns=columns)


def test_the_bundled_tables():
    assert "5,255 rows" in said(mathmo.load_problem("nhanes"))
    notes = said(mathmo.load_problem("seer"))
    assert all(part in notes for part in ("754 rows are censored", "Kaplan-Meier risk of 11.6%", "data agreement"))


def test_follow_up_is_found_and_row_numbers_are_left_out():
    pd.read_csv(health.SEER).sort_values("Survival Months", ignore_index=True).to_csv("sorted.csv")
    problem = load("sorted.csv", "Status")
    assert used(problem) == used(mathmo.load_problem("seer"))
    assert problem.test[0].inputs["about"]["horizon"] == 60


def test_a_seer_stat_export():
    table = pd.read_csv(health.SEER).rename(columns={"Status": "Vital status recode (study cutoff used)"})
    table["Survival Months"] = ["Unknown", *table["Survival Months"][1:].map("{:04}".format)]
    table.assign(**{"Year of follow-up recode": table.index % 9 + 2010}).to_csv("export.csv", index=False)
    problem = mathmo.load_problem("seer", "export.csv")
    assert used(problem) == used(mathmo.load_problem("seer"))
    assert "1 more rows have no outcome or no follow-up time" in said(problem)


def write_transport(file, table):
    """A SAS transport file of numeric columns."""

    def record(kind, numbers="0" * 30):
        return f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{numbers}  "

    def ibm(value):
        if np.isnan(value) or not value:
            return (b"." if value else b"").ljust(8, b"\0")
        power = math.floor(math.log2(value) / 4) + 1
        return bytes([64 + power]) + int(value / 16.0**power * 2**56).to_bytes(7)

    stamp = "01JAN20:00:00:00"
    head = [record("LIBRARY"), f"{'SAS     SAS     SASLIB':64}{stamp}", f"{stamp:80}"]
    head += [record("MEMBER", "0" * 17 + "1600000000140"), record("DSCRPTR"), f"{'SAS     T':64}{stamp}", f"{stamp:80}"]
    head += [record("NAMESTR", f"{table.shape[1]:010}{0:020}")]
    fields = b"".join(struct.pack(">4h8s124x", 1, 0, 8, at, f"{name:8}".encode()) for at, name in enumerate(table))
    parts = ["".join(head).encode(), fields, record("OBS").encode(), b"".join(map(ibm, table.to_numpy(float).ravel()))]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"".join(part + b" " * (-len(part) % 80) for part in parts))


def test_all_cycles_are_downloaded_and_joined(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    for cycle, year in health.CYCLES.items():
        people = pd.DataFrame({"SEQN": 100 * year + np.arange(30)})
        answers = people.assign(MCQ160E=[1] * 8 + [2] * 20 + [7, 9], MCQ300A=rng.choice([1, 2, 9], 30))
        own = {"DEMO": people.assign(RIDAGEYR=77 - np.arange(30) % 4)[::-1], "MCQ": answers}
        for name in health.components(cycle):
            write_transport(Path(f"site/{year}/DataFiles/{name}.xpt"), own.get(name[:-2], people.assign(OTHER=1)))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(health, "CDC", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("MATHMO_DATA", raising=False)
        try:
            problem = mathmo.load_problem("nhanes", all_cycles=True)
        finally:
            server.shutdown()
    assert "280 rows and 2 predictors. The event is MCQ160E = 1: 80 rows" in said(problem)
    joined = survey.read(tmp_path / "cache")
    assert (joined["RIDAGEYR"] == 77 - joined["SEQN"] % 100 % 4).all()
    age, relative = problem.test[0].inputs["features"].T
    assert not np.isnan(age).any()
    assert 0.2 < np.isnan(relative).mean() < 0.5


@pytest.mark.parametrize("name", ["nhanes", "risk"])
def test_the_cdcs_own_files(public_data, name):
    options = {"target": "MCQ160E"} if name == "risk" else {}
    joined = mathmo.load_problem(name, public_data / health.JOINED, **options)
    assert "57,906 rows and 20 predictors" in said(joined)
    folder = mathmo.load_problem(name, public_data / "nhanes/xpt", **options)
    assert "MCQ160E = 1: 270 rows" in said(folder)
    assert {"RIDAGEYR", "BMXBMI", "SMQ020"} <= {*used(folder)}
    assert not {"SEQN", "WTINT2YR", "MCD180E"} & {*used(folder)}


@pytest.mark.parametrize(("name", "options"), [("seer", {}), ("risk", {"target": "Status"})])
def test_the_published_seer_file(public_data, name, options):
    problem = mathmo.load_problem(name, public_data / "seer/SEER_Breast_Cancer_Dataset.csv", **options)
    assert "4,024 rows and 13 predictors" in said(problem)
    assert "754 rows are censored" in said(problem)
