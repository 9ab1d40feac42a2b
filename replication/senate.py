"""Ideal points of the 109th US Senate, from the roll calls that Lewis and Poole compiled."""

from archive import Section, options, run_alone

import stanmodels as stm


def main(section: Section, engine: str) -> None:
    section.title = "Ideal points of the 109th Senate"
    section.text("The lecture names ideal points as a reason to be Bayesian, and prints none.")
    fit = stm.ideal_points("senate109", positive="R", seed=1, engine=engine)
    section.fit("model", fit)
    section.figure("positions", "The senators and the President, by party.", fit.plot())
    medians = fit.party_medians()[["mean", "2.5%", "97.5%"]]
    section.frame("medians", "The parties' medians.", medians)
    section.frame("median", "The likeliest medians.", fit.median_member().head().to_frame())
    section.frame("classified", "Votes classified.", fit.classification().to_frame("all"))


if __name__ == "__main__":
    run_alone("senate", main, options(__doc__))
