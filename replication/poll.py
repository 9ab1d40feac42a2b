"""The lecture's Florida poll, exactly and by Stan, and its panels of priors and sample sizes."""

from typing import Any

import numpy as np
from archive import Number, Section, batch_error, match, options, run_alone
from matplotlib.figure import Figure
from published import POLL

import stanmodels as stm

SEED = 1
SUCCESSES, TRIALS = 279, 509


def main(section: Section, engine: str) -> None:
    section.title = "Lecture: the Florida poll"
    section.text(
        f"Of {TRIALS} respondents, {SUCCESSES} chose Biden. The prior is a forecast of 49.1% with "
        "a standard error of 2.2 points."
    )
    prior = stm.Beta.from_moments(mean=0.491, sd=0.022)
    poll = stm.proportion(SUCCESSES, TRIALS, prior=prior)
    section.figure("florida", "Prior, likelihood and posterior.", poll.plot())

    share = SUCCESSES / TRIALS
    error = np.sqrt(share * (1 - share) / TRIALS)
    lower, upper = poll.hpd(0.95)
    counts = {
        "prior sample size": prior.alpha + prior.beta,
        "prior alpha": prior.alpha,
        "prior beta": prior.beta,
        "posterior alpha": poll.posterior.alpha,
        "posterior beta": poll.posterior.beta,
    }
    shares = {
        "sample share": share,
        "posterior mean": poll.mean,
        "HPD lower": lower,
        "HPD upper": upper,
    }
    numbers = [match(name, POLL[name], x, rounding=0.5) for name, x in counts.items()]
    numbers += [match(name, POLL[name], x, rounding=0.0005) for name, x in shares.items()]
    numbers += [
        Number("standard error", POLL["standard error"], error, verdict="a misprint for 0.022")
    ]
    section.compare("exact", "The exact posterior.", "Published", numbers)

    draws = poll.sample(draws=10_000, seed=SEED, engine=engine)
    verdict = stm.diagnose(draws)
    if not verdict.converged:
        section.fail(str(verdict))
    theta = draws["theta"].to_numpy()
    low, high = poll.interval(0.95)
    statistics: dict[str, tuple[float, Any]] = {
        "mean": (poll.mean, np.mean),
        "sd": (poll.sd, np.std),
        "2.5%": (low, lambda x: np.quantile(x, 0.025)),
        "97.5%": (high, lambda x: np.quantile(x, 0.975)),
        "P(theta > 0.5)": (poll.probability("theta > 0.5"), lambda x: np.mean(x > 0.5)),
    }
    section.compare(
        "stan",
        f"The same posterior by Stan: {len(theta):,} draws on the {draws.attrs['engine']} engine.",
        "Exact",
        [match(name, x, f(theta), batch_error(theta, f)) for name, (x, f) in statistics.items()],
    )

    priors = [stm.Beta(1, 1), stm.Beta(3, 6), stm.Beta(30, 60)]
    section.figure(
        "priors",
        "Three priors, each with two samples; the 95% HPD interval is shaded. Under the uniform "
        "prior, likelihood and posterior coincide. The priors and samples are our choice.",
        panels([(r, n, prior) for r, n in [(7, 10), (30, 50)] for prior in priors]),
    )
    section.figure(
        "sample_sizes",
        "The lecture's four sample sizes, under a weak and a strong prior. The priors and the "
        "sample share of two thirds are our choice.",
        panels([(2 * n // 3, n, prior) for prior in priors[1:] for n in (6, 30, 90, 450)]),
    )


def panels(polls: list[tuple[int, int, stm.Beta]]) -> Figure:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    for ax, (successes, trials, prior) in zip(
        figure.subplots(2, len(polls) // 2).flat, polls, strict=True
    ):
        stm.proportion(successes, trials, prior=prior).plot(ax=ax)
        ax.get_legend().remove()
        ax.set(title=f"{successes} of {trials}, {prior}", xlim=(0, 1), xlabel="", ylabel="")
    names = ["Prior", "Likelihood", "Posterior"]
    figure.legend(ax.get_lines(), names, loc="outside upper center", ncols=3)
    figure.supxlabel("Proportion", fontsize=8)
    figure.supylabel("Density", fontsize=8)
    return figure


if __name__ == "__main__":
    run_alone("poll", main, options(__doc__))
