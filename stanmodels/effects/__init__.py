"""Group effects: one Python file and one Stan program for each kind."""

import numpy as np

from stanmodels.data.types import EffectTerm, Sample
from stanmodels.effects.base import Effects
from stanmodels.effects.dirichlet import DirichletEffects
from stanmodels.effects.normal import NormalEffects
from stanmodels.families import Family

__all__ = ["DirichletEffects", "Effects", "NormalEffects", "effects_for"]


def effects_for(terms: tuple[EffectTerm, ...], family: Family, sample: Sample) -> Effects:
    if not terms:
        return Effects()
    if terms[0].kind == "normal":
        return NormalEffects(terms)
    # A unit with a single categorical answer cannot tell the effects' spread from the link's error.
    answers: np.ndarray = sample.trials
    if terms[0].columns:
        answers = np.bincount(sample.groups[0], sample.weights * sample.trials)
    return DirichletEffects(terms, family.link.error_variance if answers.max() <= 1 else 0.0)
