"""Any of the report's charts, by name."""

from mathmo.errors import InputError, unknown
from mathmo.report import charts, pictures
from mathmo.report.figure import STYLE, Figure
from mathmo.run import Run


def plot(run: Run, what: str, x: str | None, y: str | None) -> Figure:
    if what in ("front", "test"):
        if not any(trial.ok and (what == "front" or trial.test_scores) for trial in run.trials):
            raise InputError(f"This run has no {what} scores to plot.")
        objectives = {objective.name: objective for objective in run.objectives}
        for name in {x, y} - {None, *objectives}:
            raise unknown("objective", str(name), objectives)
        up = objectives[y or next((name for name in objectives if name != x), str(x))]
        across = objectives.get(x or next((name for name in objectives if name != up.name), ""))
        return Figure(charts.front(run, across, up, "search" if what == "front" else "test"))
    if what in (known := charts.search_charts(run)):
        return Figure(known[what])
    if what not in (ids := [trial.id for trial in run.trials]):
        raise unknown("chart or model", what, ["front", "test", *known, *ids])
    if not (drawn := [pictures.draw(picture) for picture in run.store.pictures(run.model(what))]):
        raise InputError(f"The kind {run.problem.kind!r} draws no pictures.")
    panels = [{key: value for key, value in spec.items() if key != "config"} for spec in drawn]
    return Figure({"vconcat": panels, "config": STYLE, "resolve": {"scale": {"color": "independent"}}})
