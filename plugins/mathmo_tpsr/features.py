"""What the transformer sees of a data set. The weights depend on every number here, the small ones included."""

import numpy as np

from mathmo_tpsr.tokens import MAX_VARIABLES, Array

BAG_ROWS = 200
POINTS, POINT_FEATURES, VARIABLE_FEATURES = 118, 40, 96


def describe(inputs: Array, target: Array) -> tuple[Array, Array]:
    """Scale-free features of the points (118, 40) and the variables (10, 96), from the first 200 rows."""
    with np.errstate(all="ignore"):
        points, variables = _describe(_relative(inputs[:BAG_ROWS].T), _relative(target[:BAG_ROWS]))
    return _as_half(points[np.arange(POINTS) % len(points)]), _as_half(variables)


def _describe(x: Array, y: Array) -> tuple[Array, Array]:
    count, rows = x.shape
    x_sign, y_sign = _shared_sign(x), _shared_sign(y)
    log_x = np.log(np.abs(x) + np.where(x_sign, 1e-6, 1e-3)[:, None])
    log_y = np.log(np.abs(y) + (1e-12 if y_sign else 1e-5))
    log_y -= log_y.mean()
    z, log_z, log_x_spread = _standard(x), _standard(log_x), _spread(log_x)
    reach = np.abs(z).max(axis=1)
    logged = (x_sign != 0) & (np.abs(log_z).max(axis=1) < reach + 1.2)

    slopes, power_residuals = _ridge(np.vstack([np.ones(rows), log_z]), log_y, 1e-6)
    views = np.vstack([log_y, _standard(np.array([y, y**2, y / (y**2 + (1e-8 if y_sign else 1e-2))]))])
    polynomials, residuals = _polynomials(np.where(logged[:, None], log_z, z), views)
    power_error, errors = _spread(power_residuals), _spread(residuals)
    exponents = slopes[1:] / log_x_spread
    local_exponents = np.where(logged, polynomials[0, :, 0] / log_x_spread, exponents)

    variables = np.zeros((MAX_VARIABLES, VARIABLE_FEATURES))
    of_column = [np.ones(count), x_sign, logged, np.log(log_x_spread + 1e-3), _squash(x.mean(axis=1) / _spread(x))]
    variables[:count, :6] = np.transpose([*of_column, reach / 3])
    variables[:count, 6:10] = rows / 100 - 1, count / 5 - 1, y_sign, np.log(_spread(log_y) + 1e-3)
    variables[:count, 16:28] = np.hstack([_exponent_code(exponents), _exponent_code(local_exponents)])
    relative_errors = np.array([power_error / _spread(log_y), errors[0] / _spread(log_y), *errors[1:]])
    variables[:count, 28:33] = np.log(relative_errors + 1e-5) / 3 + 1
    gains = np.array([30 / (power_error + 1e-3), 50, 50, 50])[:, None, None]
    curvature = np.linalg.norm(polynomials[..., 1:], axis=2, keepdims=True) / (errors[:, None, None] + 1e-4)
    codes = np.concatenate([_squash(gains * polynomials), np.log(curvature + 0.01)], axis=2) / 2
    variables[:count, 33:93] = codes.transpose(1, 0, 2).reshape(count, -1)

    # What remains of the target once a power law with half-integer exponents is divided out.
    halves = _to_halves(local_exponents)
    log_rest = log_y - (halves * log_x_spread) @ log_z
    flips = np.vstack([y, x[(x_sign == 0) & (halves % 2 == 1)]]) < 0
    rest = (-1.0) ** flips.sum(axis=0) * np.exp(np.minimum(log_rest, 20))

    points = np.zeros((rows, POINT_FEATURES))
    points[:, : 3 * count] = np.stack([z, log_z, x], axis=1).reshape(3 * count, rows).T
    points[:, 30:34] = np.transpose([_standard(y), _squash(2 * y), np.where(y < 0, -1, 1), log_y / _spread(log_y)])
    leftovers = np.array([power_residuals, residuals[0], residuals[1], log_rest, rest - rest.mean()])
    points[:, 34:39] = leftovers.T / (_spread(leftovers) + 1e-4)
    points[:, 39] = _squash(rest)
    return points, variables


def _polynomials(w: Array, views: Array) -> tuple[Array, Array]:
    """Ridge fits of each view. For each view and variable: four quartic coefficients, then ten of products."""
    count, rows = w.shape
    later, earlier = np.tril_indices(count, -1)
    square = w * w
    quartics = np.stack([w, square - 1, (square - 1.8) * w, (square - 2.571) * square + 0.771], axis=1)
    basis = np.vstack([np.ones(rows), quartics.reshape(-1, rows), w[later] * w[earlier]])
    solution, residuals = _ridge(basis, views, 1e-2 if 2 * len(basis) > rows else 1e-4)
    table = np.zeros((len(views), count, 4 + MAX_VARIABLES))
    table[..., :4] = solution[:, 1 : 1 + 4 * count].reshape(len(views), count, 4)
    table[:, later, 4 + earlier] = table[:, earlier, 4 + later] = solution[:, 1 + 4 * count :]
    return table, residuals


def _ridge(basis: Array, targets: Array, penalty: float) -> tuple[Array, Array]:
    """Coefficients and residuals after two passes, the second of which undoes most of the shrinkage."""
    gram = basis @ basis.T
    gram[np.diag_indices_from(gram)] += penalty * basis.shape[1] + 1e-5 * gram.diagonal()
    smoother = np.linalg.solve(gram, basis).T
    solution = targets @ smoother
    solution += (targets - solution @ basis) @ smoother
    return solution, targets - solution @ basis


def _exponent_code(exponents: Array) -> Array:
    waves = [wave(rate * exponents) for rate in (1.5708, 6.2832) for wave in (np.sin, np.cos)]
    return np.transpose([exponents.clip(-6, 6) / 2, *waves, _squash(100 * (exponents - _to_halves(exponents))) / 2])


def _to_halves(values: Array) -> Array:
    return np.rint(2 * values) / 2


def _relative(values: Array) -> Array:
    return values / np.maximum(np.abs(values).mean(axis=-1, keepdims=True), 1e-300)


def _spread(values: Array) -> Array:
    return values.std(axis=-1) + 1e-12


def _standard(values: Array) -> Array:
    return (values - values.mean(axis=-1, keepdims=True)) / np.maximum(_spread(values), 1e-5)[..., None]


def _shared_sign(values: Array) -> Array:
    return 1.0 * (values.min(axis=-1) > 0) - 1.0 * (values.max(axis=-1) <= 0)


def _squash(values: Array) -> Array:
    return np.copysign(np.log1p(np.abs(values)), values)


def _as_half(features: Array) -> Array:
    return np.where(np.abs(features) <= 2.0**97, features.clip(-8, 8), 0).astype(np.float16).astype(np.float32)
