"""Topics of State of the Union addresses, from the American Presidency Project."""

import pandas as pd
from archive import Section, options, run_alone

import stanmodels as stm


def main(section: Section, engine: str) -> None:
    section.title = "Topics of State of the Union addresses"
    section.text("Only where the chains find the same topics is there one answer to report.")
    fits = {number: stm.topics("sotu", number, seed=1) for number in (2, 4)}
    stability = pd.concat({f"{k} topics": fit.stability() for k, fit in fits.items()})
    section.frame("stability", "Each topic's stability over four chains.", stability)
    for number, fit in fits.items():
        section.text(f"With {number} topics: {fit.diagnose()}")
        section.figure(f"words_{number}", f"The words of {number} topics.", fit.plot())


if __name__ == "__main__":
    run_alone("speech_topics", main, options(__doc__))
