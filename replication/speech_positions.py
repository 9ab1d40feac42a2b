"""Wordfish positions of State of the Union addresses, from the American Presidency Project."""

import pandas as pd
from archive import Section, options, run_alone

import stanmodels as stm


def main(section: Section, engine: str) -> None:
    section.title = "Positions of State of the Union addresses"
    counts = stm.datasets.load("sotu")
    fit = stm.wordfish(counts, positive="Republican", seed=1, engine=engine)
    section.fit("model", fit)
    section.figure("positions", "The addresses, by the President's party.", fit.plot())
    section.figure("words", "The words that set the ends apart.", fit.plot("words"))
    known = pd.DataFrame({"Republican": counts["_party"] == "Republican", "year": counts["_year"]})
    correlations = known.corrwith(fit.positions()["mean"]).to_frame("correlation")
    section.frame("meaning", "The dimension is not ideology alone.", correlations)


if __name__ == "__main__":
    run_alone("speech_positions", main, options(__doc__))
