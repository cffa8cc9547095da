"""The plain API: from a table to a front of equations."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mathmo.equations import Expression, evaluate, to_text
from mathmo_tpsr.archive import Archive
from mathmo_tpsr.backbones import Backbone
from mathmo_tpsr.columns import Table, checked, prepare
from mathmo_tpsr.decoding import Decoder
from mathmo_tpsr.features import BAG_ROWS
from mathmo_tpsr.fitting import Data
from mathmo_tpsr.hybrid import HybridSearch
from mathmo_tpsr.noise import row_weights
from mathmo_tpsr.planning import plan
from mathmo_tpsr.polish import Equation, Polisher
from mathmo_tpsr.settings import Settings
from mathmo_tpsr.tokens import Array
from mathmo_tpsr.transformer import pretrained

SEARCH_ROWS = 1000  # Structures are compared on this many rows; the front is then refitted on the whole table.
PILOT_EFFORT = 0.05  # Of the search whose misses show how the noise varies.
GOOD_ENOUGH = 0.01  # The paper opens no further bag once R2 passes 0.99.


class UndefinedWarning(RuntimeWarning):
    """An equation has no value on some rows."""


@dataclass(frozen=True)
class Discovery:
    front: list[Equation]  # Smallest first, each more accurate than the one before.
    best: Equation
    rows: int  # How many rows were fitted.
    fits: int = 0  # How many formulas were fitted.
    queries: int = 0  # How many prefixes the paper's methods sent to the backbone.


def discover(
    inputs: ArrayLike,
    target: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    seed: int = 0,
    settings: Settings | None = None,
    backbone: Backbone | None = None,
) -> Discovery:
    """Find equations for `target` in the columns of `inputs`, which is (rows, columns). NaN marks a missing value."""
    settings, rng = settings or Settings(), np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        table = prepare(*checked(inputs, target, names), rng)
        rows, polisher = len(table.target), Polisher(table)
        if not table.leaves:
            return Discovery([polisher.mean], polisher.mean, rows)
        if settings.method == "hybrid":
            return _hybrid(table, backbone or pretrained(), settings, rng)

        archive = Archive(_search_data(table), rng)
        queries = _decode_bags(archive, table, backbone or pretrained(), settings)
        # The baselines choose by fit alone; the tree search by its reward.
        winner = max(archive.fits, key=partial(archive.reward, brevity=settings.brevity * (settings.method == "tpsr")))
        forms = [polisher.rounded(equation) for equation in polisher.equations(archive.fits[winner].formula)]
        best = polisher.best_supported(forms or [polisher.mean], rng)
        return Discovery(_front(archive, polisher), best, rows, archive.count, queries)


def predict(expression: Expression, columns: Mapping[str, ArrayLike]) -> Array:
    """An equation's value on each row: NaN, with an UndefinedWarning, where it is undefined or lacks an input."""
    values = evaluate(expression, columns)
    undefined = np.flatnonzero(~np.isfinite(values))
    if len(undefined):
        where = f"{len(undefined)} of {values.size} rows, the first at index {undefined[0]}"
        warnings.warn(f"{to_text(expression)} is undefined or lacks an input on {where}.", UndefinedWarning, 2)
    return np.where(np.isfinite(values), values, np.nan)


def _hybrid(table: Table, backbone: Backbone, settings: Settings, rng: np.random.Generator) -> Discovery:
    def search(table: Table, settings: Settings) -> Archive:
        archive = Archive(_search_data(table), rng)
        HybridSearch(archive, backbone, settings).run()
        return archive

    def reweighted(table: Table, archive: Archive) -> Table:
        polisher = Polisher(table)
        best = polisher.best_supported(_front(archive, polisher), rng)
        return table._replace(weights=row_weights(table.target, polisher.values(best.expression)))

    archive = search(table, replace(settings, effort=PILOT_EFFORT) if settings.uneven_noise else settings)
    fits = archive.count
    if settings.uneven_noise and not archive.exact():
        table = reweighted(table, archive)
        archive = search(table, settings)
        fits += archive.count
        table = table if archive.exact() else reweighted(table, archive)
    polisher = Polisher(table)
    front = _front(archive, polisher)
    short = [equation for equation in front if equation.size <= settings.largest]
    return Discovery(front, polisher.best_supported(short, rng), len(table.target), fits)


def _search_data(table: Table) -> Data:
    """The first rows, unless a target that seldom changes is constant on them."""
    rows = np.arange(min(SEARCH_ROWS, len(table.target)))
    if not np.ptp(table.target[rows]):
        rows[:2] = table.target.argmin(), table.target.argmax()
    return Data(table.inputs[rows], table.target[rows], weights=table.weights[rows])


def _decode_bags(archive: Archive, table: Table, backbone: Backbone, settings: Settings) -> int:
    """Run one of the paper's methods on bags of 200 points; count the backbone's queries."""
    queries = 0
    for start in range(0, max(len(table.target) - BAG_ROWS // 2, 1), BAG_ROWS)[: settings.bags]:
        bag = slice(start, start + BAG_ROWS)
        policy = backbone.policy(table.inputs[bag], table.target[bag])
        decoder = Decoder(policy, len(table.leaves), settings.top_k_cache, settings.sequence_cache)
        if settings.method == "tpsr":
            skeletons = [plan(decoder, partial(archive.reward, brevity=settings.brevity), settings)]
        elif settings.method == "sampling":
            skeletons = decoder.sample(settings.candidates, archive.rng)
        else:
            skeletons = decoder.beam_search((), settings.candidates if settings.method == "beam" else 1)
        for skeleton in skeletons:
            archive.fit_once(skeleton)
        queries += decoder.queries
        if archive.lowest_error < GOOD_ENOUGH:
            break
    return queries


def _front(archive: Archive, polisher: Polisher) -> list[Equation]:
    return polisher.front(equation for fit in archive.front() for equation in polisher.equations(fit.formula))
