"""A regression's priors in Stan: a statement for each kind that a variable has, with its data."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.engine.assembly import block, fragment, merged
from stanmodels.models.regression.terms.term import Sampled
from stanmodels.models.regression.termwise_prior import TermwisePrior
from stanmodels.priors import Mixture, Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_LINE = 98


@dataclass
class Piece:
    """Lines of Stan that Python writes, with the data that they declare."""

    declarations: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    data: dict[str, ArrayLike] = field(default_factory=dict)

    def declare(self, stan_type: str, name: str, value: ArrayLike) -> str:
        self.declarations.append(f"{stan_type} {name};")
        self.data[name] = value
        return name

    def positions(self, name: str, positions: ArrayLike) -> str:
        """Declares these, counted from zero, as an index. Its length is `n_<name>`."""
        size = self.declare("int", f"n_{name}", np.size(positions))
        return self.declare(f"array[{size}] int", name, np.add(positions, 1))


def prior_fragment(model: Regression) -> tuple[str, dict[str, ArrayLike]]:
    priors, piece = model.priors, Piece()
    constant = priors.log_ordering + _joint(model, piece)
    if priors.centre and priors.centre.x:
        piece.declare("vector[P]", "x_centre", priors.centre.x)
    default_slopes = [_termwise(model, default, piece) for default in priors.defaults]
    constant += sum(default.log_constant for default in priors.defaults)
    for variable in priors.free:
        kinds: dict[type[Prior], list[int]] = {}
        for i, row in enumerate(variable.rows):
            prior = priors.entry(row)
            if isinstance(prior, Mixture):
                _mixture(model, variable, i, prior, piece)
            elif isinstance(prior, Prior) and prior.stan_density:
                kinds.setdefault(type(prior), []).append(i)
                constant += prior.stan_constant
            if isinstance(prior, Prior) and prior.proper and priors.is_cut_at_zero(row):
                constant -= float(prior.log_survival(0.0))
        for kind in sorted(kinds, key=lambda kind: kind.__name__):
            _independent(model, variable, kinds[kind], piece)
        if priors.power(variable.rows[0]) == 2:
            piece.statements.append(f"target += log(2 * {variable.stan_name});  // from its square")
    if constant or priors.defaults:
        piece.declare("real", "log_prior_constant", constant)
        piece.statements.append("target += log_prior_constant;  // so that they integrate to one")
    if not piece.statements:
        return "", {}
    text = block("data", ["// The priors' numbers.", *piece.declarations])
    text += block("model", ["// The priors.", *piece.statements])
    return merged(text, *default_slopes), piece.data


def _termwise(model: Regression, prior: TermwisePrior, piece: Piece) -> str:
    (variable,) = (x for x in model.priors.variables if x.name == prior.variable)
    suffix = variable.stan_name.removeprefix("beta")
    piece.data |= {name + suffix: value for name, value in prior.stan_data().items()}
    variance = " + ".join(term.stan_variance for term in model.terms if term.stan_variance)
    flags = {"relative": prior.relative, "intercepts": bool(prior.intercepts)}
    slots = {
        "s": suffix,
        "beta": variable.stan_name,
        "size": variable.stan_size,
        "variance": variance,
    }
    return fragment("regression/terms/default_slopes.stan", [x for x in flags if flags[x]], slots)


def _independent(model: Regression, variable: Sampled, which: list[int], piece: Piece) -> None:
    each = [model.priors.marginal(variable.rows[i]) for i in which]
    stem, size = variable.stan_name, variable.stan_size
    if len(which) < variable.size:
        stem = piece.positions(f"{stem}_{each[0].stan_kind}", which)
        size = f"n_{stem}"
    numbers = {}
    for name in each[0].stan_numbers:
        values = [prior.stan_numbers[name] for prior in each]
        stan_type, value = (f"vector[{size}]", values) if size else ("real", values[0])
        numbers[name] = piece.declare(stan_type, f"{stem}_prior_{name}", value)
    quantity = _quantity(model, variable, stem if len(which) < variable.size else "")
    statement = f"target += {each[0].stan_density.format(quantity, **numbers)};"
    if len(statement) > MAX_LINE:
        statement = statement.replace(" | ", "\n" + " " * (statement.index("(") + 1) + "| ")
    piece.statements.append(statement)


def _mixture(model: Regression, variable: Sampled, i: int, prior: Mixture, piece: Piece) -> None:
    stem, index = variable.stan_name, ""
    if variable.stan_size:
        stem = f"{stem}_{i + 1}"
        index = piece.declare("int", f"{stem}_mixed", i + 1)
    quantity, terms = _quantity(model, variable, index), []
    for k, (weight, part) in enumerate(zip(prior.weights, prior.components, strict=True), 1):
        log_weight = np.log(max(weight, 1e-300)) + part.stan_constant
        numbers = {
            name: piece.declare("real", f"{stem}_prior{k}_{name}", value)
            for name, value in {**part.stan_numbers, "log_weight": log_weight}.items()
        }
        terms.append(f"{numbers['log_weight']} + {part.stan_density.format(quantity, **numbers)}")
    piece.statements.append("target += log_sum_exp([\n  " + ",\n  ".join(terms) + "]);")


def _joint(model: Regression, piece: Piece) -> float:
    """Returns the constant that its statement lacks."""
    priors, joint = model.priors, model.priors.joint
    if joint is None or not len(joint.root):
        return 0.0
    parts = []
    for variable in priors.free:
        which = [i for i, row in enumerate(variable.rows) if row in priors.joint_rows]
        if which:
            partly = len(which) < variable.size
            index = piece.positions(f"{variable.stan_name}_joint", which) if partly else ""
            parts.append(_quantity(model, variable, index))
    vector = reduce("append_row({}, {})".format, parts)
    piece.declare("int", "joint_size", len(joint.mean))
    piece.declare("int", "joint_rank", len(joint.root))
    piece.declare("vector[joint_size]", "joint_mean", joint.mean)
    piece.declare("matrix[joint_rank, joint_size]", "joint_root", joint.root)
    piece.declarations[-1] += "  // its crossproduct is the precision"
    piece.statements += [
        f"target += std_normal_lpdf(joint_root * ({vector} - joint_mean));  // jointly normal",
    ]
    return float(joint.logpdf(joint.mean)) + len(joint.root) * np.log(2 * np.pi) / 2


def _quantity(model: Regression, variable: Sampled, index: str) -> str:
    """The twin of `Regression.prior_quantities`."""
    text = f"{variable.stan_name}[{index}]" if index else variable.stan_name
    if model.priors.power(variable.rows[0]) == 2:
        return f"square({text})"
    if variable.location:
        plus, minus = "+-" if variable.location > 0 else "-+"
        if (centre := model.priors.centre) and centre.x:
            text += f" {plus} dot_product(x_centre, beta)"
        for term in model.terms if centre else ():
            text += f" {plus} {term.stan_at_prior_centre}" if term.stan_at_prior_centre else ""
        text += "".join(f" {minus} {x.stan_absorbed}" for x in model.effects if x.shifts_location)
    return text
