"""One prior from several experts' priors."""

import math
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError, suggestion
from stanmodels.priors.positive import Exponential, Gamma, HalfNormal, InverseGamma
from stanmodels.priors.real import Normal, StudentT
from stanmodels.priors.unit import Beta
from stanmodels.priors.univariate import Prior
from stanmodels.priors.validation import shares as checked_shares

P = TypeVar("P", bound=Prior)


def pool(
    priors: Iterable[P],
    weights: Iterable[float] | None = None,
    method: Literal["linear", "logarithmic"] = "linear",
) -> P:
    """Combine several experts' priors of one family into one of that family. `Mixture` keeps them
    apart.

    Args:
        priors: The experts' priors.
        weights: The experts' weights. They are equal by default, and are scaled to sum to 1.
        method: "linear" matches the mean and SD of the experts' mixture, so that disagreement
            widens it. "logarithmic" is the normalised weighted geometric mean of the densities,
            which disagreement does not widen.

    Examples:
        ```python
        stm.pool([stm.Normal(6, 2), stm.Normal(0, 1.5)], weights=[2, 1])
        ```
    """
    methods = {"linear": _linear, "logarithmic": _logarithmic}
    if method not in methods:
        raise PriorError(f"There is no pooling method {method!r}. {suggestion(method, methods)}")
    experts = list(priors) if isinstance(priors, Iterable) else []
    if not experts or not all(isinstance(prior, Prior) for prior in experts):
        raise PriorError(f"pool needs a list of priors for one parameter, not {priors!r}.")
    if not all(prior.is_plain for prior in experts):
        raise PriorError("Mixtures and maximum-entropy priors cannot be pooled.")
    if len({type(prior) for prior in experts}) > 1:
        raise PriorError(
            f"Only priors of one family can be pooled; got {', '.join(map(str, experts))}. "
            "Restate them in one family with from_quantiles."
        )
    shares = checked_shares(weights, len(experts))
    experts = [prior for prior, share in zip(experts, shares, strict=True) if share > 0]
    if len(set(experts)) == 1:
        return experts[0]
    return methods[method](experts, shares[shares > 0])


def _linear(experts: list[Any], shares: Floats) -> Any:
    family = type(experts[0])
    if family in (HalfNormal, Exponential):
        raise PriorError(
            f"A {family.__name__} has one parameter, so it cannot match both the mean and the SD "
            "of a mixture. Use method='logarithmic', or restate the priors as Gamma."
        )
    means, sds = np.transpose([(prior.mean, prior.sd) for prior in experts])
    if not np.isfinite(sds).all():
        raise PriorError(
            f"Linear pooling matches the mean and SD, and {experts[np.argmin(np.isfinite(sds))]} "
            "has no finite SD. Use lighter tails or, for InverseGamma, method='logarithmic'."
        )
    mean = shares @ means
    sd = math.sqrt(shares @ (sds**2 + (means - mean) ** 2))
    if family is StudentT:  # a mixture's tails are those of its heaviest member
        return StudentT.from_moments(mean, sd, df=min(prior.df for prior in experts))
    return family.from_moments(mean, sd)


def _logarithmic(experts: list[Any], shares: Floats) -> Any:
    """In an exponential family, this averages the natural parameters."""
    family = type(experts[0])
    parameters = np.array([prior.parameters for prior in experts])
    if family in (Beta, Gamma, InverseGamma, Exponential):
        return family(*shares @ parameters)
    if family not in (Normal, HalfNormal):
        raise PriorError(
            f"The logarithmic pool of {family.__name__} priors is not a {family.__name__}. "
            "Restate them as Normal or, for StudentT, use method='linear'."
        )
    precisions = shares / parameters[:, -1] ** 2
    sd = 1 / math.sqrt(precisions.sum())
    if family is HalfNormal:
        return HalfNormal(sd)
    return Normal(precisions @ parameters[:, 0] / precisions.sum(), sd)
