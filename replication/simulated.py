"""The chapter's analysis on respondents simulated from its estimates: are they recovered?"""

import numpy as np
import pandas as pd
from archive import Number, Section, options, run_alone
from ordinal import SIGN
from published import LABELS, PREDICTORS, RESPONDENTS, TABLE_50_1, TABLE_50_2, THRESHOLDS
from scipy import stats
from survey import executives

import stanmodels as stm

SEED = 1
FALSE_ALARM = 0.01  # that any of both tables' parameters fails although the fits are right


def respondents(values: pd.Series, noise: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """With independent standard normal predictors, since the chapter gives no scales."""
    x = pd.DataFrame(rng.normal(size=(RESPONDENTS, len(PREDICTORS))), columns=list(PREDICTORS))
    latent = x @ values[list(PREDICTORS)] + noise
    return x.assign(stress=1 + np.searchsorted(values[list(THRESHOLDS)], latent))


def from_table_50_1(rng: np.random.Generator) -> pd.DataFrame:
    effects = rng.normal(size=RESPONDENTS)
    return respondents(TABLE_50_1[0.5], effects + rng.logistic(size=RESPONDENTS), rng)


def from_table_50_2(rng: np.random.Generator) -> pd.DataFrame:
    effects = stm.polya_urn(RESPONDENTS, precision=1, base_sd=1, seed=rng).effects
    noise = (effects - effects.mean() + rng.normal(size=RESPONDENTS)) / np.sqrt(1 + effects.var())
    return respondents(TABLE_50_2[0.5], noise, rng)


def main(section: Section, engine: str) -> None:
    section.title = "Chapter: its analysis on simulated respondents"
    section.text(
        f"Two samples of {RESPONDENTS} respondents are simulated, one from the medians of each "
        "published table. The test is whether the fit recovers those values. That does not "
        "reproduce the tables. The chapter leaves the rest open, so we chose it: independent "
        "standard normal predictors; normal effects with SD 1, the mean of their prior, for "
        "Table 50.1; and for Table 50.2 a Dirichlet process with precision 1 and a standard normal "
        f"base, with effect and error together centred and scaled to variance 1. {SIGN}"
    )
    first, second = np.random.default_rng(SEED).spawn(2)

    survey = from_table_50_1(first)
    survey.to_csv(section.folder / "simulated_from_table_50_1.csv", index=False)
    fit = executives(section, engine, survey, "data simulated from Table 50.1").ordered_logit()
    recovery(section, "50.1", TABLE_50_1[0.5], fit)

    survey = from_table_50_2(second)
    survey.to_csv(section.folder / "simulated_from_table_50_2.csv", index=False)
    fit = executives(section, engine, survey, "data simulated from Table 50.2").dirichlet_probit()
    recovery(section, "50.2", TABLE_50_2[0.5], fit)


def recovery(section: Section, number: str, values: pd.Series, fit: stm.Fit) -> None:
    checked = len(TABLE_50_1) + len(TABLE_50_2)
    reach = stats.norm.isf(FALSE_ALARM / checked / 2)
    summary = fit.summary().loc[values.index]
    covered = values.between(summary["2.5%"], summary["97.5%"]).sum()
    numbers = []
    for name, row in summary.iterrows():
        tolerance = reach * np.hypot(row["sd"], row["mcse"])
        numbers.append(
            Number(LABELS[name], values[name], row["mean"], row["mcse"], tolerance, "recovered")
        )
    section.compare(
        f"recovery_{number.replace('.', '_')}",
        f"Our posterior means on simulated data, beside the medians of Table {number} that "
        f"generated them, under our sign convention and not that of equation 7. The tolerance is "
        f"{reach:.1f} posterior SDs, so that all {checked} parameters of the two tables pass "
        f"together about {1 - FALSE_ALARM:.0%} of the time. The 95% intervals cover {covered} of "
        f"these {len(values)} values.",
        "Generating value",
        numbers,
    )


if __name__ == "__main__":
    run_alone("simulated", main, options(__doc__))
