"""The lecture's regression on real elections, with a forecast and the chance of a majority.

The file has a row for each election, oldest first, and these columns:

  incvt     the governing parties' vote, in percent
  normvt    their long-term partisanship, in percent
  chancdec  support for the chancellor, in percent
  term      the government's number of terms in office

Rows whose incvt is empty are forecast. If there is none, the last row is forecast from the others.
A column named year labels the forecasts.
"""

from pathlib import Path

import pandas as pd
from archive import Number, Section, batch_error, match, options, run_alone
from bundestag import FORMULA, PRIORS, SEED, design, exact_posterior, partisanship, quantile_table
from published import POSTERIOR

import stanmodels as stm

MAJORITY = 50.0


def main(section: Section, engine: str, data: Path, majority: float = MAJORITY) -> None:
    section.title = f"Lecture: the Bundestag regression on {data.name}"

    def fitted(rows: pd.DataFrame) -> stm.Fit:
        return stm.fit(
            FORMULA, rows, "normal", priors=PRIORS, draws=10_000, seed=SEED, engine=engine
        )

    elections = stm.read(data)
    fit = fitted(elections)
    if fit.data["incvt"].max() <= 1:
        raise stm.DataError("incvt is never above 1. Give the vote in percent, such as 47.1.")
    section.fit("fit", fit)
    summary, why = fit.summary(), "not tested: other data"
    section.compare(
        "posterior_beside_published",
        f"Posterior means from the file's {fit.n} elections. Other elections, or another coding of "
        "the variables, give other coefficients than the lecture's.",
        "Published",
        [
            Number(name, mean, summary["mean"][name], summary["mcse"][name], verdict=why)
            for name, mean in POSTERIOR["mean"].items()
        ],
    )
    section.table("posterior", quantile_table(fit, data.name))
    numbers = [partisanship(fit)]

    coming = elections[elections["incvt"].isna()]
    if coming.empty:
        coming, fit = elections.tail(1), fitted(elections.iloc[:-1])
        section.fit("fit_without_last", fit)
        section.text(
            f"The last election is forecast from the other {fit.n}. "
            f"Its result was {coming['incvt'].item():g}%."
        )
    if "year" in coming:
        coming = coming.set_index("year")
    forecast = fit.forecast(coming)
    section.frame(
        "forecast",
        "The forecast vote of the governing parties, in percent.",
        forecast.summary()[["mean", "sd", "2.5%", "50%", "97.5%", "mcse"]],
    )
    section.figure("forecast", "The forecast.", forecast.plot())
    for (label, votes), case in zip(forecast.draws().items(), design(coming), strict=True):
        exact = exact_posterior(fit.data, case, new_outcome=True)
        wins = votes > majority
        # A run may see no win at all, so the error is at least that of independent draws.
        least = (exact.sf(majority) * exact.cdf(majority) / len(wins)) ** 0.5
        name = f"P(vote > {majority:g}%), {label}"
        chance = forecast[label].probability(f"value > {majority}")
        numbers.append(match(name, exact.sf(majority), chance, max(batch_error(wins), least)))
    section.compare(
        "probabilities",
        f"Probabilities, beside their closed forms. A majority here is more than {majority:g}% of "
        "the vote. A majority of seats needs less when some parties win none.",
        "Exact",
        numbers,
    )


if __name__ == "__main__":
    parser = options(__doc__, data="the file of elections")
    parser.add_argument("--majority", type=float, default=MAJORITY, help="the vote needed, in %%")
    run_alone("elections", main, parser)
