"""A heavy-tailed importance distribution for the label-free parameters, fitted to their draws."""

from collections.abc import Callable, Sequence

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import EvidenceError

_DEGREES = 8
_LOCATION_DEGREES = 5


class Proposal:
    """A multivariate Student-t, times a Student-t for the location given all the rest.

    The data fix the location plus the mean of the atoms, so the location's own variance grows
    with tau^2, in a funnel. It is modelled as a + b tau^2 about a linear regression.
    """

    def __init__(
        self, draws: Floats, location: Sequence[int], base_sd: Callable[[Floats], float]
    ) -> None:
        count, size = draws.shape
        if size and (count < 10 * size + 50 or not np.isfinite(draws).all()):
            raise EvidenceError(
                f"A marginal likelihood needs at least {10 * size + 50} finite draws here, and "
                f"the fit has {count}. Fit again with more draws."
            )
        self._base_sd, self._mean = base_sd, draws.mean(axis=0)
        self._anchor, self._followers = list(location[:1]), list(location[1:])
        self._rest = [column for column in range(size) if column not in self._anchor]
        centred = draws - self._mean
        centred[:, self._followers] -= centred[:, self._anchor * len(self._followers)]
        rest = centred[:, self._rest]
        try:
            self._root = np.linalg.cholesky(rest.T @ rest / count)
        except np.linalg.LinAlgError:
            raise EvidenceError(
                "Some parameter does not vary on its own in the draws. Check the fit's diagnostics."
            ) from None
        if self._anchor:
            kept = slice(None, None, max(1, count // 2000))
            self._fit_location(
                np.linalg.solve(self._root, rest[kept].T).T,
                centred[kept, self._anchor[0]],
                np.array([base_sd(point) for point in draws[kept]]) ** 2,
            )

    def _fit_location(self, standardised: Floats, location: Floats, variances: Floats) -> None:
        """Weighted least squares, at the ratio a / b with the highest normal likelihood."""
        predictors, best = np.c_[np.ones(len(location)), standardised], np.inf
        for floor in np.median(variances) * np.logspace(-4, 3, 22):
            sd = np.sqrt(floor + variances)
            slopes = np.linalg.lstsq(predictors / sd[:, None], location / sd)[0]
            factor = np.std((location - predictors @ slopes) / sd)
            if (loss := np.log(factor * sd).sum()) < best:
                best, self._slopes, self._floor, self._factor = loss, slopes, floor, factor

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Points and their log densities."""
        standardised, log_density = _student_t(count, len(self._rest), _DEGREES, rng)
        log_density -= np.log(np.diag(self._root)).sum()
        points = np.tile(self._mean, (count, 1))
        points[:, self._rest] += standardised @ self._root.T
        if self._anchor:
            tau = np.array([self._base_sd(point) for point in points])
            sd = self._factor * np.hypot(np.sqrt(self._floor), tau)
            noise, log_noise = _student_t(count, 1, _LOCATION_DEGREES, rng)
            shift = self._slopes[0] + standardised @ self._slopes[1:] + sd * noise[:, 0]
            points[:, self._anchor + self._followers] += shift[:, None]
            log_density += log_noise - np.log(sd)
        return points, log_density


def _student_t(
    count: int, size: int, degrees: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    from scipy.stats import multivariate_t

    if not size:
        return np.zeros((count, 0)), np.zeros(count)
    distribution = multivariate_t(np.zeros(size), df=degrees)
    points = distribution.rvs(count, random_state=rng).reshape(count, size)
    return points, distribution.logpdf(points)
