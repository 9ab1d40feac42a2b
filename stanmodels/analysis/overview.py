"""A fit in words: its model's description, and how it was sampled."""

from dataclasses import replace

from stanmodels.analysis.summary import few_imputations
from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model


def describe(posterior: Posterior[Model], model: Model | None = None) -> Description:
    """With the notices of every imputation. `model` is the posterior's own, relabelled."""
    about, options = (model or posterior.model).describe(), posterior.options
    each = [about, *(part.model.describe() for part in posterior.imputations[1:])]
    where = f", {options.engine} engine" if options.method != "gibbs" else ""
    sampling = (
        f"{posterior.strategy}; {posterior.chains} x {options.draws:,} draws{where}, "
        f"seed {options.seed}"
    )
    rows, few = posterior.main_rows, []
    if posterior.imputations:
        values = posterior.table(rows).reshape(-1, len(rows))
        few = few_imputations(values, rows, len(posterior.each))
    return replace(
        about,
        facts=about.facts | {"Sampling": sampling},
        notices=tuple(dict.fromkeys(notice for one in each for notice in one.notices)),
        cautions=tuple(dict.fromkeys(caution for one in each for caution in one.cautions))
        + tuple(few),
    )


def warning(posterior: Posterior[Model]) -> str:
    """It goes above all else, and is empty if the fit converged."""
    return "" if posterior.verdict.converged else str(posterior.verdict)
