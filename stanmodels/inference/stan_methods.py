"""The methods that need only a Stan program and a place to start."""

from stanmodels.core.protocol import M, Method
from stanmodels.inference.corrected_laplace import CorrectedLaplace
from stanmodels.inference.nuts import Nuts
from stanmodels.inference.short_paths import ShortPaths
from stanmodels.inference.start import FindStart
from stanmodels.inference.teaching_samplers import teaching_samplers


def stan_methods(find_start: FindStart[M]) -> dict[str, Method[M]]:
    nuts = Nuts(find_start)
    laplace = CorrectedLaplace(find_start, nuts)
    short = ShortPaths(find_start, nuts, avoids_divergences=True)
    return {"nuts": nuts, "laplace": laplace, "short_hmc": short, **teaching_samplers(find_start)}
