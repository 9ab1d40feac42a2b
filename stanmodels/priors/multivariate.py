"""A joint normal prior for several coefficients."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.numerics.spectrum import Spectrum
from stanmodels.priors.real import Flat, Normal
from stanmodels.priors.univariate import Prior, Size, short
from stanmodels.priors.validation import positive

_ASYMMETRY = 1e-8  # of the matrix rescaled to a unit diagonal, so that units do not matter


def _numbers(values: ArrayLike, name: str) -> Floats:
    problem = f"MultivariateNormal's {name} must be an array of finite numbers, not {values!r}."
    try:
        array = np.asarray(values)
    except ValueError:
        raise PriorError(problem) from None
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise PriorError(problem)
    return array.astype(float)


def _symmetric(values: ArrayLike, name: str, size: int) -> Floats:
    matrix = _numbers(values, name)
    if matrix.shape in ((), (size,)):
        matrix = np.eye(size) * matrix
    if matrix.shape != (size, size):
        raise PriorError(
            f"MultivariateNormal's mean has {size} entries, so its {name} must be one number, "
            f"{size} numbers or a {size} x {size} matrix, not of shape {matrix.shape}."
        )
    roots = np.sqrt(np.abs(np.diag(matrix)))
    uneven = np.abs(matrix - matrix.T) > _ASYMMETRY * np.outer(roots, roots)
    if uneven.any():
        i, j = np.argwhere(uneven)[0]
        raise PriorError(
            f"MultivariateNormal's {name} must be symmetric, but entry [{i}, {j}] is "
            f"{matrix[i, j]:.10g} and entry [{j}, {i}] is {matrix[j, i]:.10g}."
        )
    return (matrix + matrix.T) / 2


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MultivariateNormal:
    """A normal prior for a vector, by its covariance or its precision.

    Args:
        mean: The mean of each entry.
        cov: The covariance matrix. A vector means a diagonal one, and a number that multiple of the
            identity.
        precision: Its inverse, in the same forms. It may be singular or zero, which makes the prior
            improper.

    Examples:
        ```python
        priors = {"coefficients": stm.MultivariateNormal([0, 0], cov=[[1, 0.5], [0.5, 1]])}
        ```
    """

    mean: Floats
    precision: Floats
    proper: bool
    _form: str  # "cov" or "precision", whichever was given: saving it loses no digits
    _matrix: Floats
    _spectrum: Spectrum  # of that matrix

    def __init__(
        self, mean: ArrayLike, cov: ArrayLike | None = None, precision: ArrayLike | None = None
    ) -> None:
        centre = _numbers(mean, "mean")
        if centre.ndim != 1 or not centre.size:
            raise PriorError(
                "MultivariateNormal's mean must be a vector with an entry for each coefficient, "
                f"such as [0, 0, 0], not of shape {centre.shape}."
            )
        given = {k: v for k, v in (("cov", cov), ("precision", precision)) if v is not None}
        if len(given) != 1:
            raise PriorError("Give MultivariateNormal exactly one of cov= and precision=.")
        form, values = given.popitem()
        matrix = _symmetric(values, form, centre.size)
        spectrum = Spectrum(matrix)
        proper = bool(spectrum.kept.all())
        if not spectrum.semidefinite or (form == "cov" and not proper):
            raise PriorError(
                f"MultivariateNormal's {form} must be positive "
                f"{'definite' if form == 'cov' else 'semidefinite'}. Check the signs on its "
                "diagonal, and that the other entries are not too large for that diagonal."
            )
        inverse_cov = spectrum.inverse() if form == "cov" else matrix
        for array in (centre, matrix, inverse_cov):
            array.flags.writeable = False
        vars(self).update(
            mean=centre,
            precision=inverse_cov,
            proper=proper,
            _form=form,
            _matrix=matrix,
            _spectrum=spectrum,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        matrices = (self._matrix, None) if self._form == "cov" else (None, self._matrix)
        return type(self), (self.mean, *matrices)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, MultivariateNormal)
            and np.array_equal(self.mean, other.mean)
            and np.array_equal(self.precision, other.precision)
        )

    def __hash__(self) -> int:
        return hash((*self.mean, *self.precision.flat))

    def __repr__(self) -> str:
        return f"MultivariateNormal({self.mean.tolist()}, {self._form}={self._matrix.tolist()})"

    def __str__(self) -> str:
        def listed(values: Floats) -> str:
            return f"[{', '.join(map(short, values))}]"

        diagonal = np.diag(self._matrix)
        if not np.array_equal(self._matrix, np.diag(diagonal)):
            spread = f"matrix with diagonal {listed(diagonal)}"
        else:
            spread = listed(diagonal) if np.ptp(diagonal) else short(diagonal[0])
        return f"MultivariateNormal({listed(self.mean)}, {self._form}={spread})"

    @cached_property
    def cov(self) -> Floats:
        """The covariance matrix of a proper prior."""
        self._require_proper("covariance")
        return self._matrix if self._form == "cov" else self._spectrum.inverse()

    @property
    def root(self) -> Floats:
        """R with R'R = precision, and a row for each direction in which the prior is not flat."""
        return self._spectrum.inverse_root().T if self._form == "cov" else self._spectrum.root()

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log density over the last axis; if improper, the quadratic form with no constant."""
        points = np.asarray(x, dtype=float)
        if points.shape[-1:] != self.mean.shape:
            raise PriorError(
                f"{self} needs points of {self.mean.size} entries, not {points.shape}."
            )
        gaps = points - self.mean
        kernel = -np.sum(gaps @ self.precision * gaps, axis=-1) / 2
        if not self.proper:
            return kernel
        log_determinant = self._spectrum.log_determinant()
        sign = -1 if self._form == "cov" else 1
        return kernel + (sign * log_determinant - self.mean.size * math.log(2 * math.pi)) / 2

    def sample(self, rng: np.random.Generator, size: Size = None) -> Floats:
        """Independent draws, of shape (*size, entries)."""
        self._require_proper("draws")
        leading = () if size is None else np.atleast_1d(size)
        noise = rng.standard_normal((*leading, self.mean.size))
        return self.mean + noise @ np.linalg.cholesky(self.cov).T

    def scaled(self, factor: float) -> "MultivariateNormal":
        """Every SD multiplied by `factor`, with the same mean and correlations."""
        variance = positive(factor, "The factor that scales a MultivariateNormal") ** 2
        if self._form == "cov":
            return MultivariateNormal(self.mean, cov=self._matrix * variance)
        return MultivariateNormal(self.mean, precision=self._matrix / variance)

    def marginal(self, i: int) -> Prior:
        """The prior of entry `i`: Flat() where a singular precision leaves it free."""
        if not -self.mean.size <= i < self.mean.size:
            raise PriorError(f"{self} has entries 0 to {self.mean.size - 1}, not {i}.")
        if self.proper:
            return Normal(self.mean[i], math.sqrt(self.cov[i, i]))
        spectrum = self._spectrum
        if np.linalg.norm(spectrum.vectors[i, ~spectrum.kept]) > _ASYMMETRY:
            return Flat()
        return Normal(self.mean[i], math.sqrt(spectrum.inverse()[i, i]))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, which `prior_from_dict` reads back."""
        return {
            "distribution": "MultivariateNormal",
            "mean": self.mean.tolist(),
            self._form: self._matrix.tolist(),
        }

    def _require_proper(self, wanted: str) -> None:
        if not self.proper:
            raise PriorError(
                f"{self} is improper, so it has no {wanted}. Give a positive definite precision."
            )
