"""What every kind of effect provides. This base class is also the model without effects."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data.types import EffectTerm, Rows
from stanmodels.families import Family
from stanmodels.parameters import Parameters
from stanmodels.priors import Prior


@dataclass(frozen=True)
class Effects:
    terms: tuple[EffectTerm, ...] = ()

    kind: ClassVar[str] = "none"
    program: ClassVar[str] = "effects/none.stan"

    @property
    def names(self) -> tuple[str, ...]:
        """The effects' own parameters, all of them positive."""
        return ()

    def default_priors(self, unit: float) -> tuple[Prior, ...]:
        return ()

    def predictor(self, given: Parameters, rows: Rows) -> tuple[Floats, Parameters]:
        """eta without the effects, as (draws, rows), and the parameters on eta's scale."""
        eta = given.coefficients @ rows.X.T
        if given.intercept.any():
            eta += given.intercept[:, None]
        if rows.offset.any():
            eta += rows.offset
        return eta, given

    def of_rows(self, given: Parameters, rows: Rows, seed: int) -> Floats | float:
        """What the effects add to eta. A group that the fit has not seen gets one new effect for
        each draw, which depends only on the seed and the group's position."""
        return 0.0

    def averaged(self, family: Family, eta: Floats, given: Parameters) -> Floats:
        """`family.expected`, averaged over the distribution of the effects."""
        return family.expected(eta, given)


def stream(seed: int, *keys: int) -> np.random.Generator:
    return np.random.default_rng([seed, *keys])
