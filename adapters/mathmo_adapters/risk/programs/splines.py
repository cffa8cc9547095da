"""Linear and additive models, of the log-odds or of the hazard."""

import numpy as np

from .basis import design_of, flags, ramps
from .calibration import Learnt
from .losses import Binomial, Cox
from .model import Plain, Term
from .newton import regress, terms_part

MOST_CURVES, MOST_COEFFICIENTS, MOST_CELLS = 400, 800, 300_000_000
LINE, FLAG, CURVE = range(3)
Block = tuple[list[Term], np.ndarray, list[int]]
"""Terms of one column, the matrix that mixes them into columns of the design, and what each of those is."""


def curve(values: np.ndarray, terms: list[Term], pieces: int) -> Block:
    """A straight line, then ever finer and smaller waves in the column's ranks: a smoothing spline's prior."""
    widths, count = np.array([high - low for ((_, _, low, high, _),) in terms]), len(terms)
    waves = np.arange(min(count, pieces - 2) if count > 1 else 0)
    bends = np.cos(np.pi * np.outer(np.arange(count) + 0.5, waves) / count) * 3 / count / (1 + waves / 2)
    spread = np.nanstd(np.clip(values, terms[0][0][2], terms[-1][0][3]))
    line = np.full(count, 1 / max(spread, 0.1 * widths.sum() * (count == 1)))
    return terms, np.column_stack([line, bends / widths[:, None]]), [LINE, *[CURVE] * len(waves)]


def blocks_of(features: np.ndarray, levels: list[int], pieces: int) -> list[Block]:
    pieces = min(pieces, min(MOST_CURVES, MOST_CELLS // len(features)) // len(levels) + 1)
    blocks = []
    for column, values in enumerate(features.T):
        if not levels[column] and (terms := ramps(values, column, pieces if pieces > 2 else 1)):
            blocks.append(curve(values, terms, pieces))
        if terms := flags(values, column, levels[column]):
            blocks.append((terms, 1.5 * np.eye(len(terms)), [FLAG] * len(terms)))
    return blocks


def strongest(blocks: list[Block], features: np.ndarray, residuals: np.ndarray) -> list[Block]:
    """As many as can be fitted together, by their own association with the outcome."""
    room = min(MOST_COEFFICIENTS, MOST_CELLS // len(features))
    if sum(len(kinds) for _, _, kinds in blocks) <= room:
        return blocks
    strengths = []
    for terms, mixing, _ in blocks:
        design = design_of(terms, features) @ mixing
        strengths.append(np.mean((residuals @ design) ** 2 / (design.var(axis=0) + 1e-12)))
    order = np.argsort(strengths)[::-1]
    return [blocks[at] for at in sorted(order[np.cumsum([len(blocks[at][2]) for at in order]) <= room])]


def additive(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    pieces: int = 8,
    shrink: float = 1.0,
    relevance: bool = False,
    hazard: bool = False,
) -> Learnt:
    """With `relevance`, each column has its own prior variance, so weak ones fade and strong ones are not shrunk."""
    features, loss = np.asfortranarray(features), Cox(about) if hazard else Binomial(outcome, weights)
    residuals = loss.slopes(np.full(len(outcome), loss.start))[0]
    blocks = strongest(blocks_of(features, about["levels"], pieces), features, residuals)
    ends = np.cumsum([1, *(len(kinds) for _, _, kinds in blocks)])
    design = np.ones((len(features), ends[-1]), np.float32)
    for (terms, mixing, _), start, end in zip(blocks, ends, ends[1:], strict=False):
        design[:, start:end] = design_of(terms, features) @ mixing.astype(np.float32)
    kinds = np.array([kind for _, _, kinds in blocks for kind in kinds], int)
    own = 3 * np.repeat(np.arange(len(blocks)), np.diff(ends)) + kinds
    found = regress(design, loss, about["folds"], own if relevance else kinds, kinds if relevance else None, shrink)
    coefficients, errors = list[float](), list[float]()
    for (_, mixing, _), start, end in zip(blocks, ends - 1, ends[1:] - 1, strict=False):
        coefficients.extend(mixing @ found.coefficients[start:end])
        errors.extend(np.sqrt(np.diag(mixing @ found.covariance[start:end, start:end] @ mixing.T)))
    every = [term for terms, _, _ in blocks for term in terms]
    part = terms_part(every, np.array(coefficients), found.intercept, loss.link)
    return part | ({"errors": np.array(errors)} if relevance else {}), found.held_out
