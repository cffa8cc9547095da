"""5.3 and B.8: what the judge's scores go with, and whether another reference set would change them."""

import contextlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from mathmo.experiments.plan import save_json
from mathmo.objective import Objective
from mathmo.operators.roles import Judge
from mathmo.run import Run
from mathmo.runner.process import Failure
from mathmo.trial import Trial

MODELS, SETS, REFERENCES, ORDER = 20, 4, 3, 3


def subjective(objectives: Sequence[Objective]) -> Objective | None:
    return next((objective for objective in objectives if objective.criterion), None)


def rejudge(judge: Judge, objective: Objective, trials: Sequence[Trial], file: Path) -> None:
    """Score some models against each of a few reference sets, which are drawn from the other models."""
    drawn = [trials[index] for index in np.random.default_rng(0).permutation(len(trials))]
    judges = [judge.against(drawn[index * REFERENCES :][:REFERENCES]) for index in range(SETS)]
    rows = []
    for trial in drawn[SETS * REFERENCES :][:MODELS]:
        with contextlib.suppress(Failure):
            rows.append([each.score(objective, trial.program, trial.structure) for each in judges])
    save_json(file, rows)


def agreements(file: Path) -> list[float]:
    """Pearson's r for each pair of reference sets."""
    by_set = np.transpose(json.loads(file.read_bytes())) if file.exists() else ()
    pairs = itertools.combinations(by_set, 2)
    return [float(stats.pearsonr(a, b).statistic) for a, b in pairs if len(a) > 2 and np.ptp(a) and np.ptp(b)]


def proxies(models: Sequence[tuple[Run, Trial]], objective: Objective) -> Iterator[tuple[str, np.ndarray]]:
    """For each proxy of complexity, a row for each model that has it: the proxy and the judge's score."""
    measures: dict[str, list[Any]] = {
        "parameters": [trial.structure and trial.structure.parameters for _, trial in models],
        "permutation entropy": [permutation_entropy(run.outputs(trial.id)) for run, trial in models],
    }
    for name, values in measures.items():
        scores = (trial.scores[objective.name] for _, trial in models)
        rows = np.array([pair for pair in zip(values, scores, strict=True) if pair[0] is not None])
        if len(rows) > 2 and np.ptp(rows, axis=0).all():
            yield name, rows


def permutation_entropy(outputs: Sequence[Any]) -> float | None:
    """Bandt and Pompe's, from 0 to 1. Each output is steps x series, and a series' patterns are pooled over outputs."""
    if not all(isinstance(each, np.ndarray) and each.ndim == 2 and len(each) >= ORDER for each in outputs):
        return None
    if len({each.shape[1] for each in outputs}) > 1:
        return None
    windows = np.concatenate([np.lib.stride_tricks.sliding_window_view(each, ORDER, axis=0) for each in outputs])
    patterns = windows.argsort(axis=2, kind="stable") @ ORDER ** np.arange(ORDER)
    entropies = [stats.entropy(np.unique(series, return_counts=True)[1]) for series in patterns.T]
    return float(np.mean(entropies) / math.log(math.factorial(ORDER)))
