"""The scikit-learn face of `discover`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mathmo.equations import Expression, to_latex, to_sympy
from mathmo_tpsr.backbones import Backbone
from mathmo_tpsr.discovery import discover, predict
from mathmo_tpsr.settings import Settings
from mathmo_tpsr.tokens import Array


class TPSRRegressor(RegressorMixin, BaseEstimator):
    """Finds an equation for the target, in a data frame's own column names.

    The parameters are those of `Settings`. After fitting, `equation_` is the recommended equation and `front_` lists
    the best at each size. `predict`, `sympy` and `latex` take an index into `front_` to use another.
    """

    def __init__(
        self,
        method: str = Settings.method,
        effort: float = Settings.effort,
        brevity: float = Settings.brevity,
        exploration: float = Settings.exploration,
        top_k: int = Settings.top_k,
        rollouts: int = Settings.rollouts,
        beam_width: int = Settings.beam_width,
        candidates: int = Settings.candidates,
        bags: int = Settings.bags,
        largest: int = Settings.largest,
        uneven_noise: bool = Settings.uneven_noise,
        backbone: Backbone | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.effort = effort
        self.brevity = brevity
        self.exploration = exploration
        self.top_k = top_k
        self.rollouts = rollouts
        self.beam_width = beam_width
        self.candidates = candidates
        self.bags = bags
        self.largest = largest
        self.uneven_noise = uneven_noise
        self.backbone = backbone
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        choices = self.get_params(deep=False)
        backbone, seed = choices.pop("backbone"), check_random_state(choices.pop("random_state")).randint(2**31 - 1)
        inputs, target = validate_data(self, X, y, y_numeric=True, ensure_all_finite="allow-nan")
        found = discover(inputs, target, self._names(), seed=seed, settings=Settings(**choices), backbone=backbone)
        self.front_, self.equation_ = found.front, found.best
        return self

    def predict(self, X: ArrayLike, index: int | None = None) -> Array:
        """NaN, with an UndefinedWarning, on a row where the equation is undefined or lacks an input."""
        expression = self._expression(index)
        inputs = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return predict(expression, dict(zip(self._names(), inputs.T, strict=True)))

    def sympy(self, index: int | None = None) -> Any:
        return to_sympy(self._expression(index))

    def latex(self, index: int | None = None) -> str:
        return to_latex(self._expression(index))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _expression(self, index: int | None) -> Expression:
        check_is_fitted(self, "equation_")
        return (self.equation_ if index is None else self.front_[index]).expression

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)]))
