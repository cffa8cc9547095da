"""The report in a real browser, and a run's other faces: frames, figures, LaTeX and a notebook."""

import dataclasses
import io
import os
import shutil
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
import toys
from playwright.sync_api import sync_playwright

import mathmo
from mathmo import INTERPRETABILITY, Equation, Layer, Picture, Structure

NASTY = "=</script><img src=x onerror=window.hacked=1> & \\input{x}_% {{ 7*7 }}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Every text that a user, a file or an LLM can choose is hostile."""

    def describe(outcome):
        right = ["add", ["mul", outcome.outputs[-1] + 2, ["pow", ["var", NASTY], 2]], -1.5]
        return Structure([Equation(NASTY, right)], [NASTY], round(50 * outcome.outputs[-1]))

    def pictures(outcome):
        days = ["2020-01-01", "2020-01-02"]
        layers = [Layer(style, days, [0, outcome.outputs[-1]], NASTY, [1, 2]) for style in ("line", "band", "points")]
        return [Picture(NASTY, layers, NASTY, NASTY), Picture("Bars", [Layer("bars", [0], [NASTY], to=[1])])]

    def leaky(target):
        raise ValueError("patient " + "eedebeZ"[::-1])

    baseline = mathmo.Program.baseline("leaky", mathmo.Framework("x"), leaky)
    problem = toys.guessing([toys.ERROR, toys.SIZE, INTERPRETABILITY], [NASTY, "plain"], baselines=[baseline])
    kind = dataclasses.replace(problem.kind, describe=describe, pictures=pictures)
    problem = dataclasses.replace(problem, kind=kind, description=NASTY, notes=[NASTY])
    return toys.search(problem, iterations=8, out=tmp_path_factory.mktemp("report") / "run")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := os.environ.get("MATHMO_CHROMIUM") or shutil.which("chromium")):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("put chromium on the PATH, or name a browser in MATHMO_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.mark.parametrize("width", [1200, 390])
def test_the_report_works_offline_and_text_stays_text(run, browser, width):
    page = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    page.goto((run.folder / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert page.inner_text("#model-id") == run.recommended.id
    assert page.inner_text(".lead") == NASTY
    assert page.locator("#fronts svg").count() == page.locator("#model-pictures svg").count() == 2

    other = run.front[-1]
    page.locator(f'#fronts [aria-label*="model: {other.id};"]').first.dispatch_event("click")
    assert page.inner_text("#model-id") == other.id != run.recommended.id
    assert page.text_content("#model-code") == other.program.code
    assert page.locator("#model-equations msup mi").text_content() == NASTY
    page.locator("#listed tr[data-model]").nth(1).click()
    assert page.inner_text("#model-id") == run.front[1].id

    page.select_option("#view", "size against interpretability")
    page.wait_for_selector("#fronts >> text=interpretability (higher is better)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (page.locator("img").count(), page.evaluate("window.hacked"), trouble) == (0, None, [])


def test_the_report_quotes_no_error_since_errors_quote_data(run):
    assert "patient Zebedee" in run["leaky"].search.error
    assert "Zebedee" not in run.to_html()
    assert "raised ValueError" in run.to_html()


def test_an_unfinished_or_empty_run_has_a_report():
    run = toys.search(toys.guessing(shape="broken"), iterations=1, out="run")
    run.revise(finished=False)
    toys.command("report", "run", "-o", "page.html")
    assert "No model works" in Path("page.html").read_text()
    assert "has not finished" in Path("page.html").read_text()


def test_the_front_as_a_frame_csv_and_latex(run):
    assert run.to_frame()["id"].tolist() == [trial.id for trial in run.trials]
    table = pd.read_csv(io.StringIO(toys.command("show", run.folder, "--csv").stdout))
    assert table["test_error"].tolist() == pytest.approx([trial.test_scores["error"] for trial in run.front])
    assert set(table["framework"]) <= {"'" + NASTY, "plain"}
    for latex in (toys.command("show", run.folder, "--latex").stdout, run.recommended.equations[0].latex()):
        assert r"\& \textbackslash{}input\{x\}\_\%" in latex
    assert "<img" not in run._repr_html_()
    assert {symbol.name for symbol in run.recommended.equations[0].sympy().free_symbols} == {NASTY}


def test_figures_are_saved_in_three_formats(run):
    for what, name, opening in [
        ("front", "a.png", b"\x89PNG"),
        ("effort", "a.svg", b"<svg"),
        (run.front[0].id, "a.pdf", b"%PDF"),
    ]:
        run.plot(what).save(name)
        assert Path(name).read_bytes().startswith(opening)
    assert "interpretability" in run.plot("test", x="interpretability")._repr_svg_()
    with pytest.raises(mathmo.InputError, match="Did you mean 'effort'"):
        run.plot("efort")


def test_the_example_notebook_runs():
    notebook = nbformat.read(Path(__file__).parents[2] / "examples/notebook.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=400).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("on front" in each.get("text/html", "") for each in shown)
    assert any("image/svg+xml" in each for each in shown)
    assert any("radius" in each.get("text/latex", "") for each in shown)
