"""Sample statistics, polynomials and splines. A weight counts as that many equal rows."""

import numpy as np

from stanmodels.arrays import Floats


def mean(x: Floats, weights: Floats) -> float:
    return float(np.average(x, weights=weights))


def sd(x: Floats, weights: Floats) -> float:
    return float(np.sqrt(weights @ (x - mean(x, weights)) ** 2 / (weights.sum() - 1)))


def quantiles(x: Floats, weights: Floats, probabilities: Floats) -> list[float]:
    """NumPy's default quantiles of the repeated values, without repeating them."""
    order = np.argsort(x)
    ends = np.cumsum(weights[order])
    rank = probabilities * (ends[-1] - 1)
    below, above = (
        x[order[np.searchsorted(ends, whole, side="right")]]
        for whole in (np.floor(rank), np.ceil(rank))
    )
    return (below + (above - below) * (rank % 1)).tolist()


def polynomial_recurrence(x: Floats, weights: Floats, degree: int) -> list[float]:
    """Centres and norms, in turn, of the three-term recurrence of orthonormal polynomials."""
    state = [float(np.sqrt(weights.sum()))]
    before, current = np.zeros_like(x), np.full_like(x, 1 / state[0])
    for _ in range(degree):
        centre = float(weights @ (x * current**2))
        following = (x - centre) * current - state[-1] * before
        norm = float(np.sqrt(weights @ following**2))
        before, current = current, following / norm
        state += [centre, norm]
    return state


def polynomials(x: Floats, state: list[float]) -> Floats:
    columns = [np.zeros_like(x), np.full_like(x, 1 / state[0])]
    for last_norm, centre, norm in zip(state[::2], state[1::2], state[2::2], strict=False):
        columns.append(((x - centre) * columns[-1] - last_norm * columns[-2]) / norm)
    return np.column_stack(columns[2:])


def b_splines(x: Floats, knots: list[float], degree: int) -> Floats:
    """The basis without its first function. `knots` include the two boundaries."""
    from scipy.interpolate import BSpline

    padded = np.pad(knots, degree, mode="edge")
    return BSpline(padded, np.eye(len(knots) + degree - 1)[:, 1:], degree)(x)


def natural_splines(x: Floats, knots: list[float]) -> Floats:
    """For each knot but the first, the natural cubic spline that is 1 there and 0 at the rest."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
