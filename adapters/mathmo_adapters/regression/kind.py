"""The regression kind: its contract, objectives and rule of recommendation."""

from importlib.util import find_spec

import numpy as np

from mathmo import Instance, Kind, Objective, Rule, equations

from . import new_rows, scoring
from .export import export

CONTRACT = (
    "fit(features, target) returns the fitted state as plain data: numbers, text, lists, dicts and numeric arrays, but "
    "no objects such as scikit-learn estimators, and none of the training rows. predict(fitted, features) runs in "
    "another process, and returns a flat array with one prediction for each row, NaN where the model is undefined. "
    "features is a rows x columns float64 array. In fit it has NaN for a missing value, and in predict it has none. "
    "To state an equation, fit returns a dict whose 'equation' is a tree: a number, ['var', 'x0'] for column 0, or an "
    "operation and its operands, such as ['add', 1.5, ['mul', 2.0, ['pow', ['var', 'x1'], -1]]]. The operations are "
    f"{', '.join(equations.OPERATIONS)}; add, mul, max and min take two operands or more. predict must then give that "
    "equation's values, and the complexity is its number of nodes. With no equation, the complexity is "
    f"{scoring.BLACK_BOX} plus {scoring.NODES_A_NUMBER} for each number in the fitted state."
)
OPTIONAL = ("pyoperon",)


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    """An exact law, so that a search which stops at one compiles its kernels and then ends."""
    real = like.inputs["features"]
    features = rng.uniform(1, 2, (40, real.shape[1]))
    query, target = features[:10] + 0.1, 3 * features[:, 0] ** 2
    if np.isnan(real).any():
        features[0] = np.nan
    return Instance({"features": features, "target": target}, query={"features": query})


KIND = Kind(
    "regression",
    CONTRACT,
    [
        Objective("r2", "max", description="The share of the target's variance that is explained on held-out rows"),
        Objective("complexity", "min", description="Numbers, variables and operations in the equation", scale="log"),
    ],
    check=scoring.check,
    stand_in=stand_in,
    score=scoring.score,
    read=new_rows.read,
    table=new_rows.table,
    describe=scoring.describe,
    pictures=scoring.pictures,
    export=export,
    packages=("numpy", "scipy", "numba", "sklearn", "mathmo_tpsr", *filter(find_spec, OPTIONAL)),
    rule=Rule("r2", "complexity", margin=1e-10, standard_errors=1),
    also={"the most accurate equation": Rule("equation_error", "complexity", margin=0)},
    shown=("undefined",),
    seconds=120,
    iterations=12,
)
