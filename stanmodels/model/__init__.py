"""A model: data, family, effects and priors, frozen, and its translation for Stan."""

from stanmodels.model.specification import Model, specify

__all__ = ["Model", "specify"]
