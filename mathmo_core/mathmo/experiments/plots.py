"""The plots of a benchmark, for one problem."""

from collections.abc import Iterator

import numpy as np

from mathmo import pareto
from mathmo.experiments import judging, screening
from mathmo.experiments.pool import Pool
from mathmo.experiments.tables import Estimate
from mathmo.report.charts import GREY, PALETTE, place
from mathmo.report.figure import Spec, axis, chart, layer

MOMENTS = 60


def plots(pool: Pool) -> Iterator[tuple[str, Spec]]:
    if not pool.trials:
        return
    yield "growth", _growth(pool, "evaluations", np.arange(pool.iterations + 1), pool.growth)
    moments = np.linspace(0, max(ends.max() for ends in pool.seconds.values()), MOMENTS)
    by_time = {
        name: np.array(
            [row[ends.searchsorted(moments, "right") - 1] for row, ends in zip(rows, pool.seconds[name], strict=True)]
        )
        for name, rows in pool.growth.items()
    }
    yield "time", _growth(pool, "seconds of search", moments, by_time)
    if len(pool.objectives) > 1:
        yield "fronts", _fronts(pool)
    runs = pool.runs.get(screening.STRATEGY, [])
    if steps := [step for run in runs for step in screening.steps(run, pool.iterations, pool.scale)]:
        yield from _screening(pool, steps)
    objective = judging.subjective(pool.objectives)
    for name, pairs in judging.proxies(pool.models, objective) if objective else ():
        counts = {"scale": {"type": "symlog"}, "axis": {"values": [0, 1, 10, 100, 1000, 10_000]}}
        x = axis("x", name, "quantitative", **(counts if name == "parameters" else {}))
        dots = layer({"type": "circle", "opacity": 0.4}, x=x, y=axis("y", "the judge's score"))
        yield name.split()[-1], chart(pool.name, [{"x": a, "y": b} for a, b in pairs.tolist()], dots)


def _colour(names: list[str]) -> Spec:
    return {"field": "name", "scale": {"domain": names, "range": list(PALETTE[: len(names)])}}


def _growth(pool: Pool, unit: str, places: np.ndarray, volumes: dict[str, np.ndarray]) -> Spec:
    """Figures 7 and 8. The axis leaves out the first climb from nothing, which would hide the differences."""
    rows = [
        {"name": name, "x": float(x), **vars(Estimate.of(column))}
        for name, values in volumes.items()
        for x, column in zip(places, values.T, strict=True)
    ]
    lowest = min(growth[:, pool.iterations // 4 + 1].mean() for growth in pool.growth.values())
    scale = {"domain": [0.95 * lowest, pool.best], "zero": False}
    shared = {"x": axis("x", unit, scale={"nice": False}), "color": _colour(list(volumes))}
    band = layer(
        {"type": "area", "opacity": 0.12, "clip": True}, y=axis("low", "hypervolume"), y2={"field": "high"}, **shared
    )
    line = layer({"type": "line", "clip": True}, y=axis("value", "hypervolume", scale=scale), **shared)
    return chart({"text": pool.name, "subtitle": "Means over seeds, with 95% intervals"}, rows, line, band)


def _fronts(pool: Pool) -> Spec:
    """Figures 5 and 6: each strategy's run of median hypervolume, beside the baselines."""
    shown = [("baseline", trial) for trial in pool.standard.baselines if trial.ok]
    for name, runs in pool.runs.items():
        median = runs[np.argsort(pool.growth[name][:, -1])[len(runs) // 2]]
        shown += [(name, trial) for trial in pareto.front(pool.objectives, pool.working(median))]
    rows, axes = [{"name": name} for name, _ in shown], {}
    for field, objective in zip("yx", pool.objectives, strict=False):
        values, axes[field] = place(field, objective, np.array([trial.scores[objective.name] for _, trial in shown]))
        rows = [row | {field: value} for row, value in zip(rows, values.tolist(), strict=True)]
    fronts = layer({"type": "line", "point": True, "strokeWidth": 1}, color=_colour(list(pool.runs)), **axes)
    marks = layer({"type": "point", "shape": "diamond", "color": GREY, "size": 70}, **axes)
    return chart(
        {"text": pool.name, "subtitle": "The front of each strategy's median run. Diamonds are baselines"},
        rows,
        fronts | {"transform": [{"filter": "datum.name != 'baseline'"}]},
        marks | {"transform": [{"filter": "datum.name == 'baseline'"}]},
        height=380,
    )


def _screening(pool: Pool, steps: list[screening.Step]) -> Iterator[tuple[str, Spec]]:
    """Figure 9."""
    groups = {
        count: [step for step in steps if step.evaluated == count] for count in {step.evaluated for step in steps}
    }
    x, mark = (
        axis("x", "models evaluated", scale={"zero": False}, axis={"tickMinStep": 1}),
        {"type": "line", "point": True},
    )
    gains = [
        {"name": name, "x": count, "y": 100 * float(np.mean([getattr(step, name) for step in group]))}
        for count, group in groups.items()
        for name in ("screened", "random")
    ]
    lines = layer(mark, x=x, y=axis("y", "% added to the hypervolume"), color=_colour(["screened", "random"]))
    yield "screening", chart(pool.name, gains, lines)
    errors = [{"x": count, "y": screening.nrmse(group)} for count, group in groups.items()]
    yield "nrmse", chart(pool.name, errors, layer(mark, x=x, y=axis("y", "the surrogate's NRMSE")))
