"""Parameters on which the data set no bound, so that only a proper prior can."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.errors import PriorError
from stanmodels.models.regression.prior_set import PriorSet
from stanmodels.numerics.separation import separating_columns

# If some of the rows are not separated, all of them are not.
FIRST_ROWS = 5_000


def check_identification(design: Design, sample: Sample, priors: PriorSet) -> tuple[str, ...]:
    """Refuse an improper posterior; return notices of separation under a proper prior."""
    flat = priors.improper
    if design.outcome.kind == "continuous":
        if "sigma" in priors.variable_of:
            _check_residual_freedom(design, sample, priors)
        return ()
    if design.outcome.kind == "ordinal":
        _check_end_categories(design, sample, priors)
    names = [*design.columns, "Intercept"] if design.has_intercept else [*design.columns]
    if design.contrasts:
        names = [f"{category}: {name}" for category in design.contrasts for name in names]
    if flat and (found := _separating(design, sample, [n for n in names if n in flat])):
        raise PriorError(
            f"{_describe(found, design)}, so under a flat prior the estimate is infinite. Give "
            f"{found[0]!r} a proper prior, or leave out `priors` for the default."
        )
    if found := _separating(design, sample, names):
        return (
            f"{_describe(found, design)}. The data give the direction of the effect, and the "
            "prior sets its size.",
        )
    return ()


def _describe(found: list[str], design: Design) -> str:
    named = ", ".join(map(repr, found))
    return f"Separation: {design.outcome.name!r} is perfectly predicted for some rows by {named}"


def _separating(design: Design, sample: Sample, names: list[str]) -> list[str]:
    if not names:
        return []
    if design.contrasts or sample.rivals:
        return [names[i] for i in _among_alternatives(design, sample, names)]
    columns = [design.columns.index(name) for name in names if name != "Intercept"]
    step = len(sample.y) // FIRST_ROWS
    found: list[int] = []
    for rows in [slice(None, None, step), slice(None)] if step > 1 else [slice(None)]:
        X = sample.X[rows][:, columns]
        if "Intercept" in names or design.outcome.kind == "ordinal":
            X = X - X.mean(axis=0)
        if "Intercept" in names:
            X = np.column_stack([X, np.ones(len(X))])
        inequalities = _inequalities(design, X, sample.y[rows], sample.trials[rows])
        found = separating_columns(inequalities, candidates=len(columns) or len(names))
        if not found and np.linalg.matrix_rank(X / (np.abs(X).max(axis=0) + 1e-300)) == len(names):
            return []
    return [names[i] for i in found]


def _among_alternatives(design: Design, sample: Sample, names: list[str]) -> list[int]:
    """From the differences between each choice and each alternative to it."""
    X, y = sample.X[:, design.parts["eta"].span], sample.y.astype(np.intp)
    X = X - X.mean(axis=0) if design.parts["eta"].has_constant else X
    columns = dict(zip(design.columns, X.T, strict=True)) | {"Intercept": np.ones(len(X))}
    if sample.rivals:
        chosen = np.flatnonzero(y)[np.argsort(sample.rivals.sets[y == 1])][sample.rivals.sets]
        A = np.column_stack([(columns[name][chosen] - columns[name])[y == 0] for name in names])
        return separating_columns(A, len(names))
    categories = design.outcome.categories
    rows = {f"{x}: {name}": (k, name) for k, x in enumerate(categories) for name in columns}
    is_open = np.arange(len(categories)) != y[:, None]
    is_open &= design.by_alternative(sample)[:, -1] > 0 if design.alternatives else True
    found: list[int] = []
    for step in dict.fromkeys([max(1, len(y) // FIRST_ROWS), 1]):
        case, other = np.nonzero(is_open & (np.arange(len(y)) % step == 0)[:, None])
        each = (
            columns[x][case] * ((y[case] == k) * 1 - (other == k))
            for k, x in map(rows.__getitem__, names)
        )
        A = np.column_stack(list(each))
        if not (found := separating_columns(A, len(names))) and A.any(axis=0).all():
            break
    return found


def _inequalities(design: Design, X: Floats, y: Floats, trials: Floats) -> Floats:
    """Rows a such that no row's likelihood falls along a direction d with every a'd >= 0."""
    if design.outcome.kind != "ordinal":
        unbounded = design.outcome.kind == "count"
        return np.vstack([X[y > 0], -X[(y < trials) | unbounded]])
    chosen, category = np.unique(y, return_inverse=True)
    cuts = np.eye(len(chosen) - 1)
    has_upper, has_lower = category < len(cuts), category > 0
    return np.block(
        [
            [-X[has_upper], cuts[category[has_upper]]],
            [X[has_lower], -cuts[category[has_lower] - 1]],
        ]
    )


def _check_end_categories(design: Design, sample: Sample, priors: PriorSet) -> None:
    names = [row for row, variable in priors.variable_of.items() if variable.role == "threshold"]
    categories = design.outcome.categories
    for name, position in ((names[0], 0), (names[-1], len(categories) - 1)):
        if name in priors.improper and not (sample.y == position).any():
            raise PriorError(
                f"Nobody chose {categories[position]!r}, so under a flat prior the threshold "
                f"{name!r} is infinite. Give the thresholds a proper prior."
            )


def _check_residual_freedom(design: Design, sample: Sample, priors: PriorSet) -> None:
    name = priors.name("sigma")
    needed = len(priors.improper) + (2 if name == "sigma2" else 1)
    if name in priors.improper and sample.weights.sum() < needed:
        raise PriorError(
            f"With flat priors on {', '.join(priors.improper)} the posterior is a distribution "
            f"only from {needed} rows up. Give {name!r} a proper prior."
        )
