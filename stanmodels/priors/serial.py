"""Reading priors back from plain JSON data."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from stanmodels.errors import PriorError, suggestion
from stanmodels.priors.correlation import LKJ
from stanmodels.priors.dispersion import Dispersion
from stanmodels.priors.entropy import MaximumEntropy
from stanmodels.priors.mixtures import Mixture
from stanmodels.priors.multivariate import MultivariateNormal
from stanmodels.priors.positive import (
    ExpectedClusters,
    Exponential,
    Gamma,
    HalfNormal,
    InverseGamma,
)
from stanmodels.priors.real import Cauchy, Flat, Normal, StudentT
from stanmodels.priors.reference import LogFlat
from stanmodels.priors.unit import Beta
from stanmodels.priors.univariate import Prior

DISTRIBUTIONS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(Normal, StudentT, Cauchy, Flat, MultivariateNormal),
        *(HalfNormal, Exponential, Gamma, InverseGamma, ExpectedClusters, Beta, Dispersion, LKJ),
        *(LogFlat, MaximumEntropy, Mixture),
    )
}


def as_known(prior: object) -> object:
    """A subclass's prior as the distribution that it inherits, which is what Stan is given."""
    kind = type(prior)
    if isinstance(prior, Mixture) and kind is Mixture:
        parts: list[Any] = [as_known(part) for part in prior.components]
        return Mixture(parts, prior.weights)
    if kind in DISTRIBUTIONS.values() or not isinstance(
        prior, Prior | MultivariateNormal | ExpectedClusters | LKJ
    ):
        return prior
    base = next((x for x in kind.__mro__ if x in DISTRIBUTIONS.values()), None)
    defining = ("logpdf", "_logpdf", "pdf", "support", "proper", "stan_density", "for_units")
    if base is None or any(getattr(kind, x, None) != getattr(base, x, None) for x in defining):
        raise PriorError(
            f"{kind.__name__} has a density of its own, which the samplers cannot be given. Use "
            "one of the package's distributions, or write the model for stm.fit_stan."
        )
    if isinstance(prior, MultivariateNormal):
        return prior_from_dict(MultivariateNormal.to_dict(prior))
    return base(*(getattr(prior, field.name) for field in fields(base)))


def prior_from_dict(data: Mapping[str, Any]) -> Prior | MultivariateNormal | ExpectedClusters | LKJ:
    """The inverse of any prior's `to_dict`. Missing and unknown entries are errors."""
    if not isinstance(data, Mapping) or not isinstance(data.get("distribution"), str):
        raise PriorError(f"A stored prior must name its 'distribution'; got {data!r}.")
    arguments = dict(data)
    name = arguments.pop("distribution")
    if name not in DISTRIBUTIONS:
        raise PriorError(f"There is no distribution {name!r}. {suggestion(name, DISTRIBUTIONS)}")
    kind = DISTRIBUTIONS[name]
    if kind is MultivariateNormal:
        expected = ["mean", "cov" if "cov" in arguments else "precision"]
    else:
        expected = [field.name for field in fields(kind)]
    if set(arguments) != set(expected):
        raise PriorError(f"A stored {name} needs exactly {expected}; got {list(arguments)}.")
    if kind is Mixture:
        arguments["components"] = [prior_from_dict(part) for part in arguments["components"]]
    return kind(**arguments)
