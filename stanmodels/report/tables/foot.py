"""The rows at the foot of a table of models: dummies, the user's own, sizes and measures of fit."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real

import numpy as np

from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError, StanModelsError, suggestion
from stanmodels.report.tables import notes
from stanmodels.report.tables.content import Cell, printable
from stanmodels.report.tables.numbers import rounded

Posteriors = Mapping[str, Posterior[Model]]
Facts = dict[str, dict[str, Cell]]  # by row, and then by model


def dummies(terms: Mapping[str, Mapping[str, bool]]) -> Facts:
    return {
        f"{term[:1].upper()}{term[1:]} dummies": {x: _entry(has) for x, has in users.items()}
        for term, users in terms.items()
    }


def own_rows(rows: object, models: list[str]) -> Facts:
    if rows is not None and not isinstance(rows, Mapping):
        raise ModelError("rows= maps a label to its entries, as in {'Sample': ['All', 'Women']}.")
    facts = {}
    for label, entries in (rows or {}).items():
        if isinstance(entries, str) or not isinstance(entries, Iterable):
            entries = [entries] * len(models)
        if not isinstance(entries, Mapping):
            if len(entries := list(entries)) != len(models):
                raise ModelError(
                    f"The row {label!r} has {len(entries)} entries for {len(models)} models."
                )
            entries = dict(zip(models, entries, strict=True))
        for name in entries:
            if str(name) not in models:
                raise ModelError(f"There is no model {name!r}. {suggestion(name, models)}")
        facts[str(label)] = {str(name): _entry(entry) for name, entry in entries.items()}
    return facts


def _entry(value: object) -> Cell:
    if isinstance(value, bool | np.bool_):
        return ("Yes" if value else "No",)
    if isinstance(value, Real) and not isinstance(value, Integral):
        return (f"{float(value):.10g}" if abs(float(value)) >= 1e4 else f"{float(value):.4g}",)
    return () if value is None else (printable(value),)


def sizes(posteriors: Posteriors, about: Mapping[str, Description]) -> Facts:
    facts: Facts = {}
    for name, posterior in posteriors.items():
        for fact, size in about[name].sizes.items():
            facts.setdefault(fact, {})[name] = (size,)
        if posterior.imputations:
            facts.setdefault("Imputations", {})[name] = (str(len(posterior.imputations)),)
    return facts


def evidence(posteriors: Posteriors) -> tuple[Facts, list[str]]:
    """With its notes."""
    from stanmodels.analysis.evidence.marginal import marginal_likelihood, require_evidence

    def cell(posterior: Posterior[Model]) -> Cell:
        result = marginal_likelihood(posterior)
        error = f"({rounded(result.se, 2)})" if result.se >= 0.005 else "(<0.01)"
        return rounded(result.log, 2), error

    found, remarks = _measured(posteriors, cell, require_evidence, "log marginal likelihood")
    if not found:
        return {}, remarks
    meaning = "The log marginal likelihood has its Monte Carlo error in parentheses."
    return {"Log marginal likelihood": found}, [meaning, *remarks]


def cross_validation(posteriors: Posteriors) -> tuple[Facts, list[str]]:
    """With its notes."""
    from stanmodels.analysis.evidence.marginal import require_likelihood
    from stanmodels.analysis.loo import loo

    cautions = {}

    def cell(posterior: Posterior[Model]) -> Cell:
        result = loo(posterior)
        cautions.update({name: result.warning for name, x in posteriors.items() if x is posterior})
        return rounded(result.elpd, 1), f"({rounded(result.se, 1)})"

    found, remarks = _measured(posteriors, cell, require_likelihood, "LOO")
    if not found:
        return {}, remarks
    meaning = (
        "LOO is the expected log predictive density by leave-one-out cross-validation, with its "
        "standard error; higher is better."
    )
    return {"LOO": found}, [
        meaning,
        *notes.by_model("Caution", cautions, len(posteriors)),
        *remarks,
    ]


def _measured(
    posteriors: Posteriors,
    cell: Callable[[Posterior[Model]], Cell],
    require: Callable[[Posterior[Model], str], None],
    what: str,
) -> tuple[dict[str, Cell], list[str]]:
    """The cells of the models that have one, unless those cannot be compared, and the causes."""
    from stanmodels.analysis.evidence.comparability import check_comparable

    found, causes = {}, {}
    for name, posterior in posteriors.items():
        if not posterior.model.has_data:
            causes[name] = "the fit was saved without its data."
        elif posterior.model.prior_only:
            causes[name] = "the fit is to the prior only."
        else:
            try:
                found[name] = cell(posterior)
            except StanModelsError as error:
                causes[name] = notes.cause(error)
    left_out = notes.by_model(f"No {what}", causes, len(posteriors))
    try:
        if len(found) > 1:
            check_comparable({name: posteriors[name] for name in found}, require)
    except StanModelsError as error:
        return {}, [*left_out, f"The {what} is left out: {notes.cause(error)}"]
    return found, left_out
