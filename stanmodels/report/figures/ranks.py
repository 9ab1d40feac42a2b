"""The rank plot of simulation-based calibration."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import binom

from stanmodels.report import palette
from stanmodels.report.figures import canvas

BINS = 10


def rank_histograms(ranks: pd.DataFrame) -> Figure:
    axes = canvas.panels(ranks.shape[1], None, height=1.3)
    low, high = binom.interval(0.99, len(ranks), 1 / BINS)
    for (name, values), ax in zip(ranks.items(), axes, strict=True):
        band = ax.axhspan(low, high, color="0.85", linewidth=0)
        ax.hist(values, BINS, range=(0, 1), histtype="step", color=palette.colour())
        ax.set_xlim(0, 1)
        canvas.label(ax, x="Rank of the true value", title=str(name))
    canvas.legend(axes[0], [(band, "99% range of a bar, if calibrated")], own=True)
    return canvas.figure_of(axes[0])
