"""The report: one HTML file that works offline."""

import contextlib
import hashlib
import itertools
import json
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from platformdirs import user_cache_path

from mathmo import summary
from mathmo.report import charts, pictures
from mathmo.run import Run
from mathmo.settings import Settings
from mathmo.store import write_whole
from mathmo.trial import Trial

PICTURE_BYTES, PICTURED_MODELS, TYPESET_MODELS = 5_000_000, 300, 60


def render(run: Run) -> str:
    listed = [*run.front, *summary.beside_the_front(run)]
    objectives, best = run.objectives, run.recommended
    # The second objective goes across, since that is where time and complexity usually are.
    pairs: list[Any] = [(x, y) for y, x in itertools.combinations(objectives, 2)]
    pairs = pairs or [(None, objectives[0])]
    splits: list[Any] = ["search", *["test"] * any(trial.test_scores for trial in run.trials)] if listed else []
    fronts = {
        f"{y.name} against {x.name}" if x else y.name: [charts.front(run, x, y, split) for split in splits]
        for x, y in pairs
    }
    sources = {trial.program.source: None for trial in run.trials}
    data = {
        "fronts": list(fronts.values()),
        "search": list(charts.search_charts(run).values()),
        "models": _models(run, listed, {source: index for index, source in enumerate(sources)}),
        "sources": list(sources),
        "opening": best and best.id,
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader("mathmo.report", "templates"), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    fingerprints = "".join(each.fingerprint for each in [*run.problem.search, *run.problem.test])
    return templates.get_template("report.html").render(
        run=run,
        best=best,
        summary=summary,
        listed=listed,
        leaders=len(run.front),
        columns=summary.columns(run, listed),
        colours=charts.colours(run),
        views=list(fronts),
        command=_command(run),
        data_hash=hashlib.sha256(fingerprints.encode()).hexdigest(),
        data=data,
        plotting=Markup(_plotting_library()),
    )


def _models(run: Run, listed: list[Trial], sources: dict[str, int]) -> dict[str, Any]:
    """What a click shows. The models that matter come first, and get the pictures and typesetting if not all can."""
    ranked = {trial.id: trial for trial in [*listed, *reversed(run.trials)] if trial.ok}
    models, room, leaders = {}, PICTURE_BYTES, {trial.id for trial in run.front}
    for rank, trial in enumerate(ranked.values()):
        program, structure, drawn = trial.program, trial.structure, []
        if room > 0 and rank < max(PICTURED_MODELS, len(listed)):
            drawn = [pictures.draw(each) for each in run.store.pictures(trial)]
            room -= len(json.dumps(drawn))
        typeset = _typeset(trial) if rank < TYPESET_MODELS else []
        shared, own = program.source.split("\n"), program.code.split("\n")
        same_shape = len(shared) == len(own)
        models[trial.id] = {
            "framework": summary.framework_of(trial),
            "place": "on the front" if trial.id in leaders else "off the front",
            "explanation": program.explanation,
            "scores": _scores(trial),
            "mathml": typeset,
            "lines": structure.text[len(typeset) :] if structure else [],
            "parameters": structure and structure.parameters,
            "settings": ", ".join(f"{name} = {value!r:.200}" for name, value in program.settings.items()),
            # A family's trials share their source, and differ in the lines that hold the settings.
            "source": sources[program.source] if same_shape else None,
            "changes": {index: line for index, line in enumerate(own) if not same_shape or line != shared[index]},
            "pictures": drawn,
        }
    return models


def _typeset(trial: Trial) -> list[str]:
    if not (trial.structure and trial.structure.equations):
        return []
    from mathmo.report.maths import typeset  # SymPy is slow to import

    return [typeset(equation) for equation in trial.structure.equations]


def _scores(trial: Trial) -> list[list[str]]:
    def cell(name: str, scores: Any) -> str:
        if scores is None or name not in scores.everything:
            return ""
        error = f" ± {summary.number(name, float(f'{scores.errors[name]:.2g}'))}" if name in scores.errors else ""
        return summary.number(name, scores.everything[name]) + error

    search, test = trial.search.scores, trial.test and trial.test.scores
    names = dict.fromkeys([*search.everything, *(test.everything if test else [])])
    return [[name, cell(name, search), cell(name, test)] for name in names]


def _command(run: Run) -> str:
    """With file names alone, since a report is forwarded."""
    if (recipe := run.header.recipe) is None:
        return ""
    settings = run.header.settings.model_dump(exclude={"bounds", "base_url"})
    changed = {name: value for name, value in settings.items() if value != Settings.model_fields[name].default}
    words = ["mathmo", "run", *(Path(name).name for name in [recipe.name, *recipe.files])]
    for name, value in (recipe.options | changed | {"seed": settings["seed"]}).items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [flag] if value else [f"--no-{name}"] * (name in changed)
        elif isinstance(value, tuple):
            words += [flag, *map(str, value)]
        else:
            for each in map(str, value if isinstance(value, list) else [value]):
                words += [flag, Path(each).name if Path(each).is_absolute() else each]
    for name, value in run.header.settings.bounds.items():
        words += ["--bound", f"{name}={value}"]
    return shlex.join(words)


def _plotting_library() -> str:
    """Vega and Vega-Lite as one script. Bundling them takes a second, so it is kept."""
    kept = user_cache_path("mathmo") / f"vega-{metadata.version('vl-convert-python')}.js"
    with contextlib.suppress(OSError):
        return kept.read_text(encoding="utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with contextlib.suppress(OSError):
        write_whole(kept, [script.encode()])
    return script
