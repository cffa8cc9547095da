"""Residual fitting inside a formula: which term, inserted at which subtree, would explain most of what is left.

Inserting `c*term` beside a subtree changes the prediction by `c*term*adjoint` for small c, where the adjoint is the
derivative by that subtree. So a few matrix products score every term at every subtree, with the other constants free
to move, and only the winners need a real fit.
"""

import numpy as np

from mathmo_tpsr.fitting import Data, Formula
from mathmo_tpsr.terms import UNIT, Terms, plus, product, subtrees, unary
from mathmo_tpsr.tokens import ADD, ARITY, EXP, FIRST_POWER, FREE_POWER, MUL, ONE, POWER, Array, subtree_ends

MOST_SITES = 16


def insertions(formula: Formula, data: Data, library: Terms, count: int, rng: np.random.Generator) -> list[Formula]:
    """The most promising formulas with one more term, each starting equal to `formula`."""
    values = data.subtree_values(formula)
    adjoints, jacobian = data.derivatives(formula, values)
    ends = subtree_ends(formula.skeleton)
    own = Terms(subtrees(formula), values)
    terms = library | _with_partners(own.pick(at for at, end in enumerate(ends) if 1 < end - at < 14), library, rng)
    bases = own.sample(8, rng) | library.pick(range(1, min(1 + len(data.columns), len(library.formulas))))

    sites = _sites(formula, ends)
    sites = [sites[index] for index in rng.permutation(len(sites))[:MOST_SITES]]
    effects = np.array([adjoints[at] * (values[at] if scaling else 1) for at, scaling in sites]) * data.weights
    tangents = np.vstack([data.level, np.vstack([values[0], jacobian]) * data.weights])
    if not np.isfinite(tangents).all():
        return []
    shares = _explained(effects, np.vstack([terms.values, np.log(np.abs(bases.values))]), tangents, data.centred)
    shares[[not scaling for _, scaling in sites], len(terms.formulas) :] = 0

    grown = []
    candidates = terms.formulas + bases.formulas
    for site, index in _leaders(shares, np.array([len(term.skeleton) for term in candidates]), count, rng):
        (at, scaling), term = sites[site], candidates[index]
        subtree = own.formulas[at]
        if index >= len(terms.formulas):
            new = product(subtree, unary(FREE_POWER, term, 0.0))
        else:
            new = product(subtree, _factor_near_one(term, rng)) if scaling else plus(subtree, 0.0, term)
        grown.append(formula.part(0, at).then(new, formula.part(ends[at])))
    return grown


def _with_partners(parts: Terms, library: Terms, rng: np.random.Generator) -> Terms:
    """Some of the formula's own parts, alone and times the library's first and simplest terms."""
    parts = parts.sample(5, rng)
    partners = library.pick(range(1, min(13, len(library.formulas))))
    formulas = [product(partner, part) for part in parts.formulas for partner in partners.formulas]
    return parts | Terms(formulas, (parts.values[:, None] * partners.values).reshape(-1, library.values.shape[1]))


def _sites(formula: Formula, ends: list[int]) -> list[tuple[int, bool]]:
    """Each distinct place to add a term (False) or a factor (True); the links of one chain count once."""
    sites = [(0, False), (0, True)]
    for parent, token in enumerate(formula.skeleton):
        for at in (parent + 1, ends[parent + 1])[: ARITY[token]] if ARITY[token] else ():
            if token != ADD:
                sites.append((at, False))
            if token != MUL and not FIRST_POWER <= token <= FREE_POWER and formula.skeleton[at] != ONE:
                sites.append((at, True))
    return sites


def _explained(effects: Array, terms: Array, tangents: Array, target: Array) -> Array:
    """The share of the squared residual that each effect times each term explains, beyond the tangents."""
    span = np.linalg.qr(tangents.T)[0].T
    residual = target - (span @ target) @ span
    probes = np.vstack([residual / np.linalg.norm(residual), span])
    overlaps = np.square((effects[:, None] * probes).reshape(-1, len(target)) @ terms.T)
    overlaps = overlaps.reshape(len(effects), len(probes), len(terms))
    energies = np.square(effects) @ np.square(terms).T
    novelty = energies - overlaps[:, 1:].sum(axis=1)
    return np.where(novelty > 1e-11 * energies, overlaps[:, 0] / novelty, 0).clip(0, 1 - 1e-9)


def _leaders(shares: Array, lengths: Array, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """The best term of each of the best sites, by gain for length, then the runners-up."""
    merit = -np.log1p(-np.nan_to_num(shares)) / (lengths + 3) ** rng.random()
    merit[np.arange(len(merit)), merit.argmax(axis=1)] *= 1.3
    best = np.argsort(-merit, axis=None)[:count]
    return [divmod(index, merit.shape[1]) for index in best.tolist() if merit.flat[index] > 0]


def _factor_near_one(term: Formula, rng: np.random.Generator) -> Formula:
    """These three agree to first order, so the score cannot choose among them."""
    linear = plus(UNIT, 0.0, term)
    return (linear, linear, unary(POWER[-1], linear), unary(EXP, term, 0.0))[rng.integers(4)]
