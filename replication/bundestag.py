"""The lecture's Bundestag regression, on a design built to have its printed OLS results."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from archive import Number, Section, batch_error, match, options, run_alone
from published import ELECTIONS, OLS, POSTERIOR, POSTERIOR_DRAWS, RESIDUAL_ERROR
from scipy import stats

import stanmodels as stm

SEED = 1
FORMULA = "incvt ~ normvt + chancdec + term"
C0 = D0 = 0.001
PRIORS = {
    "Intercept": stm.Flat(),
    "coefficients": stm.Flat(),
    "sigma2": stm.InverseGamma(C0 / 2, D0 / 2),
}
STATISTICS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "sd": np.std,
    "2.5%": lambda x: np.quantile(x, 0.025),
    "50%": np.median,
    "97.5%": lambda x: np.quantile(x, 0.975),
}
PARTISANSHIP = "0.56 < normvt < 0.96"
REPEATS = 100


def constructed_elections() -> pd.DataFrame:
    """Thirteen rows, none a real election, with exactly the printed OLS results.

    The predictors and residuals are orthogonal, so each slope's standard error fixes its
    predictor's spread. The mean of normvt then gives the intercept its standard error.
    """
    noise = np.random.default_rng(SEED).normal(size=(ELECTIONS, 4))
    basis = np.linalg.qr(noise - noise.mean(axis=0)).Q
    estimates, errors = OLS.to_numpy().T
    means = np.array([0, 60, 2.5])
    left = errors[0] ** 2 - RESIDUAL_ERROR**2 / ELECTIONS - np.sum((means * errors[1:]) ** 2)
    means[0] = np.sqrt(left) / errors[1]
    x = means + basis[:, :3] * RESIDUAL_ERROR / errors[1:]
    residuals = basis[:, 3] * RESIDUAL_ERROR * np.sqrt(ELECTIONS - 4)
    vote = estimates[0] + x @ estimates[1:] + residuals
    return pd.DataFrame(x, columns=OLS.index[1:]).assign(incvt=vote)


def design(elections: pd.DataFrame) -> np.ndarray:
    return elections.assign(Intercept=1)[OLS.index].to_numpy(float)


def exact_posterior(elections: pd.DataFrame, weights: Any, new_outcome: bool = False) -> Any:
    """The Student-t posterior of `weights @ coefficients`, or of a new outcome with that mean."""
    x = design(elections)
    estimates, (squares,), *_ = np.linalg.lstsq(x, elections["incvt"])
    df = len(x) - x.shape[1] + C0
    variance = (squares + D0) / df * (weights @ np.linalg.solve(x.T @ x, weights) + new_outcome)
    return stats.t(df, weights @ estimates, np.sqrt(variance))


def partisanship(fit: stm.Fit) -> Number:
    exact = exact_posterior(fit.data, np.array([0, 1, 0, 0]))
    error = batch_error(fit.draws()["normvt"].between(0.56, 0.96))
    target = exact.cdf(0.96) - exact.cdf(0.56)
    return match(f"P({PARTISANSHIP})", target, fit.probability(PARTISANSHIP), error)


def quantile_table(fit: stm.Fit, caption: str) -> Any:
    return stm.table(fit, quantiles=[0.025, 0.5, 0.975], digits=4, evidence=False, caption=caption)


def main(section: Section, engine: str) -> None:
    section.title = "Lecture: the Bundestag regression, on a constructed design"
    section.text(
        "The lecture's 13 elections are not published, and these rows are not real elections. They "
        "are built to have the printed OLS estimates, standard errors and residual error. Under "
        "the lecture's flat prior, those fix each marginal posterior. They do not fix the "
        "correlations between coefficients, so this design cannot forecast."
    )
    elections = constructed_elections()
    elections.to_csv(section.folder / "constructed_elections.csv", index=False)
    fit = stm.fit(
        FORMULA, elections, "normal", priors=PRIORS, draws=10_000, seed=SEED, engine=engine
    )
    section.fit("fit", fit)
    section.table("posterior", quantile_table(fit, "Constructed design"))
    section.compare(
        "posterior_against_published",
        f"The posterior table. The published run has Monte Carlo error too, measured here by "
        f"repeating its Gibbs sampler of {POSTERIOR_DRAWS:,} draws {REPEATS} times. The tolerance "
        f"of sigma2 also allows for the rounding of the residual error, {RESIDUAL_ERROR}.",
        "Published",
        against_published(fit),
    )
    section.compare(
        "partisanship",
        "The lecture asks for this probability and prints no answer. Its interval is the rounded "
        "estimate plus or minus two standard errors, which holds less than 95% with 13 elections.",
        "Exact",
        [partisanship(fit)],
    )

    rows = list(POSTERIOR.index)
    section.figure("trace", "Trace plots and densities.", fit.plot("trace", rows))
    for name, first, windows in [
        ("geweke", 0.1, "first 10% against its last half, as in coda"),
        ("geweke_halves", 0.5, "first half against its second, as the lecture describes it"),
    ]:
        z = stm.geweke(fit, first=first, last=0.5, parameters=rows)["z"].unstack("chain")
        section.frame(
            name,
            f"Geweke's z for each chain's {windows}. One in twenty is beyond 2 by chance.",
            z.loc[rows].rename(columns=lambda chain: f"Chain {chain}"),
        )
    section.frame(
        "gelman_rubin",
        "Gelman and Rubin's scale reduction factor.",
        stm.gelman_rubin(fit, parameters=rows),
    )


def against_published(fit: stm.Fit) -> list[Number]:
    repeats = stm.fit(
        FORMULA,
        fit.data,
        "normal",
        priors=PRIORS,
        method="gibbs",
        chains=REPEATS,
        draws=POSTERIOR_DRAWS,
        seed=SEED,
    ).draws()
    ours, numbers = fit.draws(), []
    for (parameter, name), printed in POSTERIOR.stack().items():
        statistic, draws = STATISTICS[name], ours[parameter].to_numpy()
        runs = repeats[parameter].to_numpy().reshape(REPEATS, -1)
        rounding = 0.00005
        if parameter == "sigma2":
            rounding += printed * ((1 + 0.005 / RESIDUAL_ERROR) ** 2 - 1)
        number = match(
            f"{parameter}, {name}",
            printed,
            statistic(draws),
            batch_error(draws, statistic),
            rounding=rounding,
            target_error=float(np.std([statistic(run) for run in runs], ddof=1)),
        )
        numbers.append(number)
    return numbers


if __name__ == "__main__":
    run_alone("bundestag", main, options(__doc__))
