"""The chapter's equations 30 to 34: Chib's estimators beside bridge sampling and quadrature."""

import numpy as np
import pandas as pd
from archive import Section, match, options, run_alone
from bundestag import FORMULA, constructed_elections, design
from scipy import special, stats

import stanmodels as stm

SEED = 1
METHODS = {
    "chib": "Chib (1995), from Gibbs draws",
    "chib_jeliazkov": "Chib and Jeliazkov (2001), from Metropolis draws",
    "bridge_normal": "Bridge sampling",
    "bridge": "Bridge sampling, Warp-III",
}
PROBIT_SD, NORMAL_SD = 5.0, 10.0
SHAPE, SCALE = 2.0, 4.0


def main(section: Section, engine: str) -> None:
    section.title = "Chapter: Chib's estimators of the marginal likelihood"
    section.text(
        "The chapter gives the estimators and no example. These two models are small enough to "
        "integrate on a grid. We follow Chib and Jeliazkov where equations 31 to 33 change the "
        "order of their arguments."
    )
    anes = stm.datasets.load("anes96")
    wide = stm.Normal(0, PROBIT_SD)
    priors = {"Intercept": wide, "coefficients": wide}
    probit = stm.fit("vote ~ selfLR", anes, "probit", priors=priors, seed=SEED, engine=engine)
    estimate(section, "probit", "a probit on anes96", probit, probit_by_quadrature(anes))

    elections = constructed_elections()
    wide = stm.Normal(0, NORMAL_SD)
    proper = {"Intercept": wide, "coefficients": wide, "sigma2": stm.InverseGamma(SHAPE, SCALE)}
    normal = stm.fit(FORMULA, elections, "normal", priors=proper, seed=SEED, engine=engine)
    subject = "the constructed Bundestag design, under proper priors"
    estimate(section, "normal", subject, normal, normal_by_quadrature(elections))


def estimate(section: Section, name: str, subject: str, fit: stm.Fit, exact: float) -> None:
    section.fit(name, fit)
    numbers = []
    for method, label in METHODS.items():
        evidence = fit.marginal_likelihood(method=method)
        numbers.append(match(label, exact, evidence.log, evidence.se))
    section.compare(name, f"The log marginal likelihood of {subject}.", "Quadrature", numbers)


def probit_by_quadrature(anes: pd.DataFrame) -> float:
    grid, step = np.linspace(-8, 8, 1601, retstep=True)
    intercept, slope = np.meshgrid(grid, grid[abs(grid) < 2], sparse=True)
    log = stats.norm.logpdf(intercept, 0, PROBIT_SD) + stats.norm.logpdf(slope, 0, PROBIT_SD)
    for (vote, x), count in anes.value_counts(["vote", "selfLR"]).items():
        log += count * special.log_ndtr((1 if vote else -1) * (intercept + slope * x))
    return float(special.logsumexp(log) + 2 * np.log(step))


def normal_by_quadrature(elections: pd.DataFrame) -> float:
    """The coefficients integrate out exactly, which leaves a grid over log sigma2."""
    x = design(elections)
    spread, axes = np.linalg.eigh(NORMAL_SD**2 * x @ x.T)
    grid, step = np.linspace(-5, 10, 1501, retstep=True)
    sd = np.sqrt(spread + np.exp(grid)[:, None])
    log = stats.norm.logpdf(elections["incvt"].to_numpy() @ axes, 0, sd).sum(axis=1)
    log += stats.invgamma.logpdf(np.exp(grid), SHAPE, scale=SCALE) + grid
    return float(special.logsumexp(log) + np.log(step))


if __name__ == "__main__":
    run_alone("chib", main, options(__doc__))
