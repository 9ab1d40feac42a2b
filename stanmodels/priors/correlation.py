"""The prior of a correlation matrix."""

from dataclasses import dataclass

from stanmodels.priors.unit import Beta
from stanmodels.priors.validation import positive


@dataclass(frozen=True)
class LKJ:
    """The prior of a group's correlations, by Lewandowski, Kurowicka and Joe.

    Args:
        eta: At 1 it is uniform over correlation matrices, and above that it favours weak
            correlations. The density follows the determinant to the power eta - 1.

    Examples:
        ```python
        priors = {"cor(state)": stm.LKJ(4)}
        ```
    """

    eta: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "eta", positive(self.eta, "LKJ's eta"))

    def __str__(self) -> str:
        return f"LKJ({self.eta:g})"

    def partial(self, size: int, given: int) -> Beta:
        """Of (1 + r) / 2, for a correlation r given so many of the other variables. The partial
        correlations of each variable with those before it are independent."""
        shape = self.eta + (size - 2 - given) / 2
        return Beta(shape, shape)

    def to_dict(self) -> dict[str, str | float]:
        """Plain JSON data, which `prior_from_dict` reads back."""
        return {"distribution": "LKJ", "eta": self.eta}
