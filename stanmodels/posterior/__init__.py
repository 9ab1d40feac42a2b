"""Draws with labels, and the judgement of whether they can be trusted."""

from stanmodels.posterior.draws import Posterior
from stanmodels.posterior.options import Options
from stanmodels.posterior.verdict import Verdict

__all__ = ["Options", "Posterior", "Verdict"]
