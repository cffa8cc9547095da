"""The front, and how the search went."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from mathmo import pareto
from mathmo.objective import SECONDS, Objective
from mathmo.report.figure import Spec, axis, chart, layer
from mathmo.run import Run
from mathmo.store import Split
from mathmo.summary import beside_the_front, framework_of, number
from mathmo.trial import Trial
from mathmo.usage import Usage

PALETTE = ("#2563eb", "#ea580c", "#059669", "#c026d3", "#ca8a04", "#0891b2", "#dc2626", "#7c3aed", "#65a30d", "#92400e")
GREY = "#64748b"
SECONDS_LABEL = "datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : format(datum.value, '~g') + ' s'"


def colours(run: Run) -> dict[str, str]:
    """One for each framework, the same in every chart."""
    names = dict.fromkeys(framework_of(trial) for trial in run.trials if trial.program.origin != "baseline")
    return dict(zip(names, cycle(PALETTE))) | ({"baseline": GREY} if run.baselines else {})


def _by_framework(run: Run, trials: Sequence[Trial], **more: object) -> Spec:
    present = {framework_of(trial) for trial in trials}
    shown = {name: colour for name, colour in colours(run).items() if name in present}
    return {"field": "framework", "scale": {"domain": list(shown), "range": list(shown.values())}} | more


def front(run: Run, x: Objective | None, y: Objective, split: Split = "search") -> Spec:
    """Without `x`, the one objective is drawn against the order of the trials."""
    leaders, best = {trial.id for trial in run.front}, run.recommended
    listed = leaders | {trial.id for trial in beside_the_front(run)}
    results = [(trial, result) for trial in run.trials if (result := getattr(trial, split)) and result.status == "ok"]
    kept = np.ones(len(results), dtype=bool)
    places, axes = {"x": np.arange(1.0, len(results) + 1)}, {"x": axis("x", "trial")}
    for name, objective in [(name, objective) for name, objective in (("x", x), ("y", y)) if objective and results]:
        values = np.array([result.scores.values[objective.name] for _, result in results])
        places[name], axes[name] = place(name, objective, values)
        if objective.scale == "linear":  # one wild trial would squash the rest into a line
            kept &= objective.sign * values <= pareto.fence(objective.sign * values, reach=6)
    rows = [
        {
            **{name: float(where[index]) for name, where in places.items()},
            **{"id": trial.id, "framework": framework_of(trial), "front": trial.id in leaders, "best": trial is best},
            "scores": ", ".join(f"{name} {number(name, value)}" for name, value in result.scores.values.items()),
        }
        for index, (trial, result) in enumerate(results)
        if kept[index] or trial.id in listed
    ]
    points = layer(
        {"type": "point", "filled": True, "cursor": "pointer", "stroke": "white", "strokeWidth": 0.7},
        **axes,
        color=_by_framework(run, [trial for trial, _ in results]),
        shape={"condition": {"test": "datum.framework == 'baseline'", "value": "diamond"}, "value": "circle"},
        size={"condition": {"test": "datum.front || datum.framework == 'baseline'", "value": 130}, "value": 55},
        opacity={"condition": {"test": "datum.front || datum.framework == 'baseline'", "value": 1}, "value": 0.45},
        tooltip=[{"field": "id", "title": "model"}, {"field": "framework"}, {"field": "scores"}],
    )
    ring = layer({"type": "point", "size": 420, "color": "#111827", "strokeWidth": 1.5}, **axes)
    line = layer({"type": "line", "color": "#cbd5e1", "strokeWidth": 1.5}, **axes)
    layers = [line | {"transform": [{"filter": "datum.front"}]}] * (len(run.objectives) == 2 and split == "search")
    hidden = len(results) - len(rows)
    title = {
        "text": "In the search" if split == "search" else "On the sealed test",
        "subtitle": f"{hidden} far-off trial{'s are' if hidden > 1 else ' is'} not shown" if hidden else " ",
    }
    return chart(title, rows, *layers, ring | {"transform": [{"filter": "datum.best"}]}, points, height=380)


def place(field: str, objective: Objective, values: np.ndarray) -> tuple[np.ndarray, Spec]:
    best = objective.sign * (objective.sign * values).min()
    if objective.scale == "gap" and best:
        shares = 100 * abs(values - best) / abs(best)
        ticks = [tick for tick in (0, 0.1, 0.3, 1, 3, 10, 30, 100, 1000) if tick <= 1.5 * shares.max()]
        title = f"{objective.name}: % short of the best, {number(objective.name, best)}"
        scale = {"type": "symlog", "constant": 0.1, "padding": 16, "nice": False, "zero": False}
        return shares, axis(field, title, scale=scale, axis={"values": ticks, "tickCount": 10, "format": "~g"})
    title = f"{objective.name} ({'lower' if objective.sign > 0 else 'higher'} is better)"
    if objective.scale == "log" and values.min() > 0:
        labels = {"labelExpr": SECONDS_LABEL} if objective.name == SECONDS.name else {}
        decades = 10.0 ** np.arange(np.ceil(np.log10(values.min())), np.log10(values.max()))
        marks = {"values": decades.tolist()} if len(decades) > 1 else {}
        return values, axis(field, title, scale={"type": "log", "nice": False, "padding": 16}, axis=labels | marks)
    return values, axis(field, title, scale={"zero": False, "nice": False, "padding": 16})


def search_charts(run: Run) -> dict[str, Spec]:
    """By name, those that have something to show."""
    own = [trial for trial in run.trials if trial.program.origin != "baseline"]
    working = [trial for trial in own if trial.ok]
    scale = pareto.Scale(run.objectives, [trial.scores for trial in working])
    points = scale.to_unit([trial.scores for trial in working])
    charts = {
        "effort": _effort(run, own),
        "hypervolume": _hypervolume(working, points),
        "shares": _shares(run, working, points),
        "surrogate": _surrogate(run, working, scale),
        "failures": _bars(
            "Failures by cause", "trials", Counter(each.search.cause[:60] for each in run.trials if not each.ok)
        ),
        "tokens": _tokens(run),
    }
    return {name: spec for name, spec in charts.items() if spec["data"]["values"]}


def _effort(run: Run, trials: list[Trial]) -> Spec:
    counts, rows = Counter(dict.fromkeys(map(framework_of, trials), 0)), []
    for done, trial in enumerate(trials, 1):
        counts[framework_of(trial)] += 1
        if (len(trials) - done) % (len(trials) // 100 + 1) == 0:
            rows += [{"x": done, "y": count, "framework": name} for name, count in counts.items()]
    x = axis("x", "trials so far", scale={"nice": False, "zero": False}, axis={"tickMinStep": 1})
    return chart(
        "Effort by framework",
        rows,
        layer("area", x=x, y=axis("y", "share", stack="normalize"), color=_by_framework(run, trials)),
    )


def _hypervolume(trials: list[Trial], points: np.ndarray) -> Spec:
    best, rows = points[:0], []
    for trial, point in zip(trials, points, strict=True):
        if pareto.shortfall(point, best) < 0 or trial is trials[-1]:
            best = np.vstack([best, point])
            best = best[pareto.non_dominated(best)]
            rows.append({"x": trial.elapsed, "y": pareto.hypervolume(best) / pareto.REFERENCE ** len(point)})
    mark = {"type": "line", "interpolate": "step-after", "color": PALETTE[0]}
    return chart(
        "Hypervolume over time", rows, layer(mark, x=axis("x", "seconds of search"), y=axis("y", "hypervolume"))
    )


def _shares(run: Run, trials: list[Trial], points: np.ndarray) -> Spec:
    whole, names = pareto.hypervolume(points), np.array([framework_of(trial) for trial in trials])
    lost = {name: 1 - pareto.hypervolume(points[names != name]) / whole for name in dict.fromkeys(names.tolist())}
    spec = _bars(
        "Each framework's share of the hypervolume", "% lost without it", {k: 100 * v for k, v in lost.items()}
    )
    spec["layer"][0]["encoding"]["color"] = _by_framework(run, trials, field="y", legend=None)
    return spec


def _surrogate(run: Run, trials: list[Trial], scale: pareto.Scale) -> Spec:
    rows = [
        {
            "x": done,
            "y": float(abs(np.subtract(*scale.to_unit([trial.predicted, trial.scores]))).mean()),
            "framework": framework_of(trial),
        }
        for done, trial in enumerate(trials, 1)
        if trial.predicted
    ]
    axes = {
        "x": axis("x", "trial", scale={"zero": False}, axis={"tickMinStep": 1}),
        "y": axis("y", "share of the objectives' range"),
    }
    return chart("The surrogate's error", rows, layer("circle", **axes, color=_by_framework(run, trials, legend=None)))


def _tokens(run: Run) -> Spec:
    spent = Counter[str]()
    for exchange in run.store.exchanges():
        spent[str(exchange["key"][0])] += Usage.of([exchange]).tokens
    return _bars("Tokens by kind of request", "tokens", spent)


def _bars(title: str, unit: str, values: "Counter[str] | dict[str, float]") -> Spec:
    rows = [{"x": value, "y": name} for name, value in sorted(values.items(), key=lambda item: -item[1])[:12]]
    names = axis("y", None, "nominal", sort=None, axis={"labelLimit": 170})
    return chart(
        title,
        rows,
        layer({"type": "bar", "color": GREY, "height": {"band": 0.7}}, x=axis("x", unit), y=names),
        height=90 + 24 * len(rows),
    )
