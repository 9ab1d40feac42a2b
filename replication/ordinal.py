"""The chapter's analysis of an ordinal outcome, for any data set."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from archive import Section
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from published import QUANTILES

import stanmodels as stm

SEED = 1
SIGN = (
    "The sign convention differs from the chapter's. We model P(y ≤ r) = F(threshold - x'β), so a "
    "positive coefficient means higher categories. Its equations 7 to 10 add the linear "
    "predictor instead, although its text reads the signs as we do."
)
# Enough to read a Bayes factor. A smaller error would refit the Dirichlet process with more draws.
EVIDENCE_ERROR = 0.25


@dataclass
class Analysis:
    """`source` names the data in every caption. A Bayes factor weighs the predictor `tested`."""

    section: Section
    engine: str
    data: pd.DataFrame
    source: str
    outcome: str
    predictors: list[str]
    tested: str
    labels: dict[str, str] = field(default_factory=dict)

    def fit(self, name: str, family: str, terms: list[str], **options: Any) -> stm.Fit:
        fit = stm.fit(
            f"{self.outcome} ~ {' + '.join(terms)}",
            self.data.assign(respondent=np.arange(len(self.data))),
            family,
            seed=SEED,
            engine=self.engine,
            **options,
        )
        self.section.fit(name, fit)
        return fit

    def ordered_logit(self) -> stm.Fit:
        """Table 50.1, Figures 50.1 to 50.4, and Bayes factors."""
        section, source = self.section, self.source
        section.text(
            "The ordered logit has a normal effect for each respondent. One answer each cannot "
            "tell that effect from the error, so a tight prior holds the effects' SD near 1. That "
            "choice is ours, and it sets the coefficients' scale."
        )
        terms = [*self.predictors, "(1 | respondent)"]
        priors = {"sd(respondent)": stm.Gamma.from_moments(mean=1, sd=0.2)}
        fit = self.fit("logit_with_effect", "ordered_logit", terms, priors=priors, adapt_delta=0.9)
        self.quantiles("like_table_50_1", fit, "Ordered logit, laid out like Table 50.1")
        section.figure(
            "like_figure_50_1",
            f"After Figure 50.1, on {source}: a chain makes rows, and inference reads columns.",
            draws_by_row(fit),
        )
        section.figure(
            "like_figure_50_2",
            f"After Figure 50.2, on {source}: thresholds cut the latent scale into categories.",
            fit.plot("latent"),
        )

        check = fit.check(groups="new")
        section.frame(
            "predictive_checks",
            f"The three predictive checks on {source}, as shares of each category. Only the third "
            "should match the observed shares.",
            check.levels(),
        )
        section.figure("predictive_checks", f"The three checks on {source}.", check.plot("levels"))
        section.figure(
            "like_figure_50_3",
            f"After Figure 50.3, on {source}: each category's probability for the average case.",
            average_case(fit),
        )
        section.figure(
            "like_figure_50_4",
            f"After Figure 50.4, on {source}. Left: one jittered prediction for each respondent. "
            "Right: all predictions. Respondents get new effects, since their fitted ones have "
            "already seen the answer.",
            predictions(fit, self.outcome),
        )

        fewer = [name for name in self.predictors if name != self.tested]
        models = {
            "Ordered logit": self.fit("logit", "ordered_logit", self.predictors),
            "with respondent effects": fit,
            f"without {self.tested}": self.fit("logit_reduced", "ordered_logit", fewer),
        }
        self.bayes_factors("bayes_factors_logit", models)
        return fit

    def dirichlet_probit(self) -> stm.Fit:
        """Table 50.2, and the Bayes factor against a plain ordered probit."""
        self.section.text(
            "The ordered probit has a Dirichlet-process effect for each respondent. With one "
            "answer each, the latent scale is not identified. Unlike the chapter, we report on "
            "the scale where effect and error together have variance 1. The precision and the "
            "number of clusters mostly follow their prior."
        )
        fit = self.fit("probit_dirichlet", "ordered_probit", [*self.predictors, "dp()"], draws=500)
        title = "Dirichlet-process ordered probit, laid out like Table 50.2"
        self.quantiles("like_table_50_2", fit, title)
        plain = self.fit("probit", "ordered_probit", self.predictors)
        models = {"Ordered probit": plain, "with a Dirichlet process": fit}
        self.bayes_factors("bayes_factors_probit", models)
        return fit

    def quantiles(self, name: str, fit: stm.Fit, title: str) -> None:
        caption = f"{title}, on {self.source}"
        table = stm.table(
            fit, quantiles=QUANTILES, labels=self.labels, evidence=False, caption=caption
        )
        self.section.table(name, table)

    def bayes_factors(self, name: str, models: dict[str, stm.Fit]) -> None:
        evidence = [fit.marginal_likelihood(target_se=EVIDENCE_ERROR) for fit in models.values()]
        log, error = np.array([(one.log, one.se) for one in evidence]).T
        columns = {
            "log marginal likelihood": log,
            "its error": error,
            "log Bayes factor": np.append(np.nan, log[1:] - log[0]),
            "the factor's error": np.append(np.nan, np.hypot(error[1:], error[0])),
        }
        self.section.frame(
            name,
            f"Bayes factors against the first model, on {self.source}, with Monte Carlo errors. "
            "Logs are natural, and above 0 they favour the row's model. They depend on the "
            "priors, which each fit lists.",
            pd.DataFrame(columns, index=list(models)),
        )


def draws_by_row(fit: stm.Fit) -> Figure:
    chain = fit.draws().loc[0].iloc[:, :5]
    chain.index = [f"Draw {i + 1:,}" for i in range(len(chain))]
    text = pd.concat([chain, chain.agg(["mean", "std"]).set_axis(["Mean", "SD"])])
    text = text.map("{:.3f}".format)
    gap = pd.DataFrame("⋮", index=[""], columns=text.columns)
    shown = pd.concat([text.head(3), gap, text.tail(4)]).reset_index(names="")

    figure = Figure(figsize=(6, 2.1), layout="constrained")
    ax = figure.subplots()
    ax.set_axis_off()
    table = ax.table(
        shown.to_numpy(), colLabels=shown.columns, bbox=Bbox.from_bounds(0, 0, 0.92, 1)
    )
    table.auto_set_font_size(False)
    for (row, _), cell in table.get_celld().items():
        cell.set(edgecolor="white", facecolor="0.88" if row in (0, 7, 8) else "white")
        cell.set_text_props(ha="center")
    ax.annotate("", (0.95, 0.23), (0.95, 0.88), arrowprops={"arrowstyle": "->"})
    ax.text(0.97, 0.55, "Markov chain", rotation=270, va="center")
    return figure


def average_case(fit: stm.Fit) -> Figure:
    chances = fit.expected(over="typical").draws()
    figure = Figure(figsize=(7, 1.8), layout="constrained")
    for ax, (category, draws) in zip(
        figure.subplots(1, chances.shape[1]), chances.items(), strict=True
    ):
        ax.hist(draws, bins=30, color="0.5")
        ax.set(title=f"Category {category}", yticks=[])
        ax.locator_params(axis="x", nbins=2)
        ax.spines["left"].set_visible(False)
    figure.supxlabel("Probability", fontsize=8)
    return figure


def predictions(fit: stm.Fit, outcome: str) -> Figure:
    rng = np.random.default_rng(SEED)
    simulated = fit.simulate(groups="average", draws=1000)
    predicted = simulated[rng.integers(len(simulated), size=fit.n), np.arange(fit.n)]
    observed = fit.data[outcome].to_numpy(float)
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    jitter = rng.uniform(-0.3, 0.3, (2, fit.n))
    left.plot(predicted + jitter[0], observed + jitter[1], "k.", markersize=2)
    codes = np.unique(observed)
    left.set(xlabel="Predicted", ylabel="Observed", xticks=codes, yticks=codes)
    left.invert_yaxis()
    fit.check(groups="new").plot("table", ax=right)
    return figure
