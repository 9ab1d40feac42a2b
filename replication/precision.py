"""The chapter's Figure 50.5: shapes of the likelihood of a Dirichlet process's precision."""

import numpy as np
from archive import Section, match, options, run_alone
from matplotlib.figure import Figure
from scipy.special import gammaln

import stanmodels as stm

UNITS = 6
# The likelihood of the data given 1, 2, ..., 6 clusters.
SHAPES = {
    "A maximum": [1, 2, 8, 8, 2, 1],
    "A minimum": [8, 2, 1, 1, 2, 8],
    "A ridge": [1, 1, 1, 1, 1, 1],
    "No finite maximum": [1, 2, 3, 4, 5, 6],
}


def main(section: Section, engine: str) -> None:
    section.title = "Chapter: the likelihood of the precision (Figure 50.5)"
    section.text(
        "Equation 42 need not have an interior maximum in the precision m, which is why m gets a "
        "prior. The chapter does not give its figure's inputs, so these are ours."
    )
    m = np.geomspace(0.01, 1000, 300)
    # Equation 42 weights each number of clusters by a Stirling number of the first kind.
    log_stirling = np.log(stm.cluster_count_distribution(UNITS, 1)) + gammaln(UNITS + 1)
    figure = Figure(figsize=(7, 2.2), layout="constrained")
    numbers = []
    for ax, (shape, given) in zip(figure.subplots(1, 4, sharey=True), SHAPES.items(), strict=True):
        components = log_stirling + np.log(given)
        ax.semilogx(m, stm.precision_log_likelihood(m, UNITS, log_components=components), "k")
        ax.set(title=f"{shape}\n{', '.join(map(str, given))}", xlabel="Precision m")
        ours = float(stm.precision_log_likelihood(2, UNITS, log_components=components))
        by_urn = float(np.log(stm.cluster_count_distribution(UNITS, 2) @ given))
        numbers.append(match(shape, by_urn, ours, rounding=1e-12))
    figure.axes[0].set_ylabel("Log likelihood")
    section.figure(
        "figure_50_5",
        "After Figure 50.5. Each title lists the data's likelihood given 1 to 6 clusters.",
        figure,
    )
    section.compare(
        "equation_42",
        "Equation 42 at m = 2, beside the average over the Polya urn of equation 41.",
        "By the urn",
        numbers,
    )


if __name__ == "__main__":
    run_alone("precision", main, options(__doc__))
