"""The chapter's analysis on its survey of political executives, for anyone who has it.

The survey derives from ICPSR study 8458. The file needs a row for each respondent, the column
stress, coded from 1 (not stressful at all) to 5 (very stressful), and these numeric predictors:
"""

from pathlib import Path

import pandas as pd
from archive import Number, Section, options, run_alone
from arviz_stats import mcse
from ordinal import SIGN, Analysis
from published import LABELS, PREDICTORS, QUANTILES, TABLE_50_1, TABLE_50_2

import stanmodels as stm


def executives(section: Section, engine: str, survey: pd.DataFrame, source: str) -> Analysis:
    return Analysis(section, engine, survey, source, "stress", list(PREDICTORS), "hours", LABELS)


def read_survey(path: Path) -> pd.DataFrame:
    survey, needed = stm.read(path), ["stress", *PREDICTORS]
    if lacking := [name for name in needed if name not in survey]:
        raise stm.DataError(f"{path.name} needs these columns too: {', '.join(lacking)}.")
    if worded := [name for name in needed if not pd.api.types.is_numeric_dtype(survey[name])]:
        raise stm.DataError(f"These columns must hold numbers only: {', '.join(worded)}.")
    survey = survey[needed].dropna()
    if (codes := sorted(set(survey["stress"]))) != [1, 2, 3, 4, 5]:
        raise stm.DataError(
            f"stress must take the codes 1 to 5, not {codes}. Leave missing answers empty."
        )
    # The chapter has one slope for each predictor and names the thresholds by code.
    return pd.DataFrame({name: survey[name].to_numpy() for name in needed}, survey.index)


def main(section: Section, engine: str, data: Path) -> None:
    section.title = f"Chapter: its analysis on {data.name}"
    survey = read_survey(data)
    section.text(
        f"The file has {len(survey)} complete rows. Published numbers stand beside ours and are "
        "not tested, because the chapter gives neither its priors' values nor its coding of the "
        f"predictors. {SIGN}"
    )
    analysis = executives(section, engine, survey, data.name)
    beside(section, "50.1", TABLE_50_1, analysis.ordered_logit())
    beside(section, "50.2", TABLE_50_2, analysis.dirichlet_probit())


def beside(section: Section, number: str, published: pd.DataFrame, fit: stm.Fit) -> None:
    draws = fit.draws().rename(columns={f"I({name})": name for name in PREDICTORS})
    numbers = []
    for name in LABELS:
        chains = draws[name].unstack("draw").to_numpy()
        for level in QUANTILES:
            label, ours = f"{LABELS[name]}, {100 * level:g}%", draws[name].quantile(level)
            error = float(mcse(chains, method="quantile", prob=level))
            numbers.append(
                Number(label, published.loc[name, level], ours, error, None, "not tested")
            )
    section.compare(
        f"beside_table_{number.replace('.', '_')}",
        f"Our quantiles beside Table {number}. {SIGN}",
        "Published",
        numbers,
    )


if __name__ == "__main__":
    columns = "".join(f"\n  {name:18}{label}" for name, label in PREDICTORS.items())
    run_alone("survey", main, options(f"{__doc__}{columns}", data="the survey's file"))
