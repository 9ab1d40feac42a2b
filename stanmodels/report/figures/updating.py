"""Prior against likelihood against posterior."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.arrays import Floats
from stanmodels.core.capabilities import Generative, MarginalPriors
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError
from stanmodels.numerics.intervals import hpd_from_quantile
from stanmodels.priors import Beta, Prior
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

_WIDEST = 5  # a prior that would widen the panel more than this is shown in part
_RESOLVED = 0.002  # below this share of its peak, a simulated prior is too rough to divide by


def _style(curve: str) -> dict[str, Any]:
    styles: dict[str, dict[str, Any]] = {
        "prior": {"color": palette.colour(1), "linestyle": "--", "linewidth": 1.2},
        "likelihood": {"color": "black", "linestyle": ":", "linewidth": 1.4, "zorder": 3},
        "posterior": {"color": palette.colour(), "linewidth": 1.1},
    }
    return styles[curve]


def prior_posterior(
    posterior: Posterior[Model], parameters: marks.Names = None, *, ax: Axes | None = None
) -> Figure:
    """For each parameter as reported, its marginal prior, likelihood and posterior.

    The likelihood has the other parameters integrated out, which makes it the posterior over the
    prior. It is drawn only across the middle 99% of the draws, at the posterior's height.
    """
    if posterior.model.prior_only:
        raise ModelError("This fit has no likelihood. Plot the fit to the data instead.")
    if not isinstance(posterior.model, Generative):
        raise ModelError("This model's prior cannot be told from its likelihood, nor drawn alone.")
    rows = marks.offered(posterior, parameters)
    rows = [row for row in rows if posterior.variable_of[row].support != "count"]
    names, note = marks.for_panels(rows, parameters)
    titles = [marks.parameter_label(posterior, name) for name in names]
    height = 1.1 + canvas.LINE * canvas.lines(canvas.wrapped(x, 30) for x in titles)
    axes = canvas.panels(len(names), ax, height)
    priors = posterior.model.marginal_priors()
    for name, title, panel in zip(names, titles, axes, strict=True):
        handles = _update(panel, posterior, priors, name)
        canvas.label(panel, title=title)
        canvas.hide_density_axis(panel)
    words = ["Prior", "Likelihood (posterior / prior, rescaled)", "Posterior"]
    canvas.legend(axes[0], list(zip(handles, words, strict=True)), ax is None, note)
    return canvas.finish(axes[0], ax is None, posterior)


def _update(ax: Axes, posterior: Posterior[Model], priors: MarginalPriors, name: str) -> list[Any]:
    draws, positive = posterior.rows[name], marks.is_positive(posterior, name)
    low, high = marks.window(draws)
    near = marks.points(low, high)
    curve = marks.density(draws, near, positive)
    if not priors.is_proper(name) and not positive:
        x, prior = near, np.full(len(near), 0.1 * curve.max())
    else:
        reach = _WIDEST * (high - low)
        x = np.union1d(
            near, marks.points(max(low - reach, 0 if positive else -np.inf), high + reach)
        )
        exact = priors.exact(name)
        prior = exact(x) if exact else marks.density(priors.sample(name), x)
    if not priors.is_proper(name):
        prior = prior * 0.1 * curve.max() / np.interp(draws.mean(), x, prior)
        ax.annotate(
            "improper prior", (1, 1), xycoords="axes fraction", ha="right", va="top", **canvas.TEXT
        )
    bulk = x[prior > 0.05 * prior.max()]
    if priors.is_proper(name) and len(bulk) and x[-1] > bulk[-1] and (positive or x[0] < bulk[0]):
        low, high = min(low, bulk[0]), max(high, bulk[-1])
    ax.set_xlim(low, high)
    ax.set_ylim(
        0, 1.12 * max(curve.max(), min(prior[(x >= low) & (x <= high)].max(), 2 * curve.max()))
    )
    ax.fill_between(near, curve, color=palette.colour(), alpha=0.12, linewidth=0)
    inner, ratio = _likelihood(draws, x, prior, positive)
    floor = 0 if priors.exact(name) else _RESOLVED * prior.max()
    ratio[np.interp(inner, x, prior) <= floor] = np.nan
    return [
        *ax.plot(x, prior, **_style("prior")),
        *ax.plot(inner, ratio * curve.max(), **_style("likelihood")),
        *ax.plot(near, curve, **_style("posterior")),
    ]


def _likelihood(draws: Floats, x: Floats, prior: Floats, positive: bool) -> tuple[Floats, Floats]:
    """Weighting the draws before smoothing keeps the kernel's own width out of the ratio."""
    low, high = np.quantile(draws, [0.005, 0.995])
    inner = marks.points(low, high)
    least = np.interp(inner, x, prior).min()
    weights = 1 / np.maximum(np.interp(draws, x, prior), max(least / 10, 1e-200))
    ratio = marks.density(draws, inner, positive, weights)
    return inner, ratio / ratio.max()


def proportion(
    prior: Prior,
    posterior: Prior,
    successes: int,
    trials: int,
    ax: Axes | None = None,
    *,
    probability: float = 0.95,
) -> Figure:
    """The exact prior, likelihood and posterior of a proportion, and its HPD interval."""
    likelihood = Beta(successes + 1, trials - successes + 1)
    curves = [
        (prior, _style("prior"), f"Prior, {prior}"),
        (likelihood, _style("likelihood"), "Likelihood, scaled to an area of one"),
        (posterior, _style("posterior"), f"Posterior, {posterior}"),
    ]
    spans = np.array([beta.quantile([0.0005, 0.9995]) for beta, _, _ in curves])
    x = np.unique([marks.points(*span) for span in spans])
    too_wide = np.ptp(spans[0]) > _WIDEST * np.ptp(spans[1:])
    low, high = spans[int(too_wide) :].min(), spans[int(too_wide) :].max()
    panel = canvas.single(ax, 2.0)
    entries: list[Any] = [(panel.plot(x, b.pdf(x), **style)[0], text) for b, style, text in curves]
    lower, upper = hpd_from_quantile(posterior.quantile, probability)
    inside = marks.points(lower, upper)
    shade = panel.fill_between(
        inside, posterior.pdf(inside), color=palette.colour(), alpha=marks.BAND, linewidth=0
    )
    digits = int(np.clip(1 - np.floor(np.log10(posterior.sd)), 3, 12))
    interval = f"{100 * probability:g}% HPD, {lower:.{digits}f} to {upper:.{digits}f}"
    # A density may be infinite at 0 or 1.
    top = max(beta.pdf(beta.quantile(np.linspace(0.1, 0.9, 41))).max() for beta, _, _ in curves[1:])
    tallest = min(prior.pdf(x).max(), 3 * top)
    panel.set(xlim=(low, high), ylim=(0, 1.12 * max(top, tallest)))
    canvas.label(panel, "Proportion", "Density")
    canvas.legend(panel, [*entries, (shade, interval)], ax is None)
    return canvas.finish(panel, ax is None)
