"""Voting blocs in the US House of 1984, from the UCI repository's Congressional Voting Records."""

import numpy as np
from archive import Section, batch_error, match, options, run_alone
from scipy.special import betaln, gammaln, logsumexp, softmax

import stanmodels as stm


def exact_log_evidence(votes, number: int) -> float:
    """By summing over every assignment of the members to blocs."""
    yea, nay = ((votes == code).to_numpy(float) for code in (1, 0))
    members = np.eye(number)[np.indices([number] * len(votes)).reshape(len(votes), -1).T].mT
    answers = betaln(members @ yea + 1, members @ nay + 1).sum(axis=(1, 2))
    sizes = gammaln(members.sum(axis=2) + 1).sum(axis=1)
    return logsumexp(answers + sizes) + gammaln(number) - gammaln(len(votes) + number)


def main(section: Section, engine: str) -> None:
    section.title = "Voting blocs in the 1984 House"
    house = stm.datasets.load("house84")
    few, numbers = house.drop(columns="party").iloc[::50], [1, 2, 3]
    drawn = stm.blocs(few, numbers, seed=1).draws()["number"]
    exact = softmax([exact_log_evidence(few, number) for number in numbers])
    checks = [
        match(f"P({k} blocs)", exact[k - 1], (drawn == k).mean(), batch_error(1.0 * (drawn == k)))
        for k in (2, 3)
    ]
    section.compare("exact", "Every fiftieth member, against the exact sum.", "Exact", checks)

    fit = stm.blocs(house, range(1, 11), seed=1)
    section.fit("number", fit)
    section.figure("number", "The number of blocs among all 435 members.", fit.plot())
    four = stm.blocs(house, 4, seed=1, engine=engine)
    section.fit("four", four)
    section.figure("profiles", "The profiles of four blocs.", four.plot())
    members = four.membership().groupby(house["party"]).sum()
    section.frame("parties", "The expected members of each bloc, by party.", members)


if __name__ == "__main__":
    run_alone("house", main, options(__doc__))
