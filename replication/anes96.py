"""The chapter's analysis on the 1996 American National Election Study, in place of its survey."""

from archive import Section, options, run_alone
from ordinal import SIGN, Analysis

import stanmodels as stm


def main(section: Section, engine: str) -> None:
    section.title = "Chapter: its analysis on anes96"
    section.text(
        "Party identification by ideology and education, among 944 respondents of the 1996 "
        "American National Election Study. These are other data than the chapter's: nothing "
        f"here reproduces its tables. {SIGN}"
    )
    anes = stm.datasets.load("anes96")
    analysis = Analysis(section, engine, anes, "anes96", "PID", ["selfLR", "educ"], tested="educ")
    analysis.ordered_logit()
    analysis.dirichlet_probit()


if __name__ == "__main__":
    run_alone("anes96", main, options(__doc__))
