"""Each series as a linear function of earlier rows: its own, and those of the others."""

import numpy as np
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM

from .lags import forward_selection, lag_terms, lagged, ridge
from .simulation import Model
from .simulation import predict as predict
from .trees import add, mul, var, weighted
from .working import Working


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    lags: int = 2,
    cross_lags: int = 0,
    differenced: bool = False,
    shrinkage: float = 0.0,
    most_terms: int = 0,
    counts: bool = False,
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "none",
    window: int = 2000,
) -> Model:
    """With `most_terms` the links are selected, which gives a sparse graph. `counts` fits by Poisson likelihood."""
    working = Working(history, seasons, transform, totals, seasonality, window)
    names, season = working.names, working.season
    values = np.diff(working.values, axis=0) if differenced else working.values
    longest = max(1, len(values) // 4)
    seasonal = {round(period) + more for period in seasons if round(period) <= season for more in (0, 1)}
    own = sorted({*range(1, min(lags, longest) + 1), *seasonal})
    crossed = range(1, min(cross_lags, max(1, longest // len(names))) + 1)
    first = max([*own, *crossed])
    equations, parameters = {}, 0
    for index, name in enumerate(names):
        links = [(index, lag) for lag in own]
        links += [(other, lag) for other in range(len(names)) if other != index for lag in crossed]
        design, target = lagged(values, links, first), values[first:, index]
        if most_terms:
            chosen = forward_selection(design, target, min(most_terms, longest))
            design, links = design[:, chosen], [links[column - 1] for column in chosen[1:]]
        if counts and "log_" in name:
            weights = GLM(np.exp(target), design, Poisson()).fit(ridge(design, target), maxiter=10).params
        else:
            # Distant lags and other series are doubted most, as under a Minnesota prior.
            doubts = [(lag - 1) * (lag not in seasonal) + 2 * (other != index) for other, lag in links]
            weights = ridge(design, target, shrinkage * np.array(doubts))
        terms = lag_terms(names, links)
        if differenced:
            terms[1:] = [add(var(names[other], lag), mul(-1.0, var(names[other], lag + 1))) for other, lag in links]
        equations[name] = add(var(name, 1) if differenced else 0.0, weighted(weights, terms))
        parameters += len(weights)
    return working.model(equations, parameters, first + 1)
