"""A regression's Stan program, put together from the files of its family and its terms."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.engine import source
from stanmodels.engine.assembly import fragment, merged
from stanmodels.models.regression.coordinates import CAPPED_KNEE, Coordinates, Layout, scales
from stanmodels.models.regression.stan_priors import Piece, prior_fragment
from stanmodels.models.regression.terms.term import Sampled

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_PREDICTOR = 70  # characters on one line
BOUNDS = {"positive": "<lower=0>", "unit": "<lower=0, upper=1>"}
TRANSFORMS = {
    "real": "{}",
    "positive": "exp({})",
    "unit": "inv_logit({})",
    "capped": f"{{name}}_ceiling / square(1 + {CAPPED_KNEE} * log1p_exp({{}}))",
    "soft": "knees .* log1p_exp({})",
}


def program(model: Regression) -> tuple[str, dict[str, ArrayLike]]:
    """The text, and the data of the lines that Python writes."""
    flags = {flag for term in model.terms for flag in term.stan_flags(model)}
    flags |= {"far_tails"} if model.far_tails else set()
    # Assigning to a slice is faster on CmdStan, but the embedded engine's threads cannot do it.
    flags |= {"threads"} if model.threads > 1 else set()
    parts = [fragment("regression/terms/categories.stan")] if model.design.contrasts else []
    if not model.prior_only:
        flags.add("likelihood")
        parts += [
            fragment("regression/rows.stan"),
            *model.family.stan_code(flags, len(model.counts)),
        ]
    parts.append(fragment("regression/sampler.stan"))
    # The thresholds come before the terms that change them.
    ordered = sorted(model.terms, key=lambda term: term.name != "thresholds")
    parts += [code for term in ordered for code in term.stan_code(model, flags)]
    (rescaling, places), (priors, numbers) = _rescaling(model), prior_fragment(model)
    parts += [rescaling, priors]
    if not model.prior_only:
        parts.append(_likelihood(model, flags, merged(*parts)))
    return merged(*parts), places | numbers


def program_with_data(coordinates: Coordinates) -> tuple[str, dict[str, ArrayLike]]:
    model, rows = coordinates.model, coordinates.model.merged.rows
    code, data = program(model)
    data |= {"N": len(rows), "weight": rows.weights, "D": len(coordinates.origin)}
    data |= {
        name: getattr(coordinates, name) for name in ("origin", "basis", "log_det_basis", "knees")
    }
    data |= model.family.stan_data(rows, len(model.counts))
    for term in model.terms:
        data |= term.stan_data(rows) | term.stan_model_data(model)
    for size in model.design.eta_shape:
        to_categories = np.delete(np.eye(size), model.design.outcome.reference, axis=0)
        data |= {"K": size, "W": size - 1, "to_categories": to_categories}
    for latent in coordinates.latent:
        data |= latent.stan_data(model)
    return code, {one.name: data[one.name] for one in source.declarations(code, "data")}


def _rescaling(model: Regression) -> tuple[str, dict[str, ArrayLike]]:
    """The twin of `Coordinates.decode`."""
    priors, layout, piece = model.priors, Layout.of(model), Piece()
    for name, value in priors.fixed.items():
        piece.declare("real<lower=0>", priors.variable_of[name].stan_name, value)
    piece.declarations.append("// The parameters' places among the sampler's coordinates.")
    for variable in priors.free:
        _assign(model, variable, layout, piece)
    jacobian = ["log_det_basis"]
    if (layout.factors != 1).any():
        jacobian.append(piece.declare("real", "log_factors", np.log(np.abs(layout.factors)).sum()))
    for term in model.bending:
        piece.statements += term.stan_bend(model)
        jacobian.append("log_bend")
    for variable in priors.free if model.is_centred else ():
        for term in (term for term in model.terms if term.stan_at_mean and variable.location):
            sign = "-" if variable.location > 0 else "+"
            piece.statements.append(f"{variable.stan_name} {sign}= {term.stan_at_mean};")
    if len(layout.logs):
        jacobian.append(f"sum(free[{piece.positions('logs', layout.logs)}])")
    if len(layout.logits):
        logits = f"free[{piece.positions('logits', layout.logits)}]"
        jacobian.append(f"sum(log_inv_logit({logits}) + log1m_inv_logit({logits}))")
    for variable in priors.free:
        if "capped" in scales(model, variable):
            name = variable.stan_name
            ceiling = piece.declare("real", f"{name}_ceiling", priors.ceiling(variable.rows[0]))
            jacobian.append(f"log({2 * CAPPED_KNEE} * {name} * sqrt({name} / {ceiling}))")
            jacobian.append(f"log_inv_logit(free[{name}_at])")
    if len(layout.soft):
        jacobian.append(
            f"sum(log(knees) + log_inv_logit(free[{piece.positions('soft', layout.soft)}]))"
        )
        piece.declarations.append("vector[n_soft] knees;  // below these, they move on a log scale")
    slots = {
        "data": "\n".join(piece.declarations),
        "declarations": "\n".join(f"{_stan_type(model, x)} {x.stan_name};" for x in priors.free),
        "assignments": "\n".join(piece.statements),
        "log_jacobian": "\n+ ".join(jacobian),
    }
    return fragment("regression/rescaling.stan", slots=slots), piece.data


def _stan_type(model: Regression, variable: Sampled) -> str:
    if variable.support == "ordered" and not model.restrictions:
        return f"ordered[{variable.stan_size}]"
    bounds = BOUNDS.get(variable.support, "")
    return f"vector{bounds}[{variable.stan_size}]" if variable.stan_size else f"real{bounds}"


def _assign(model: Regression, variable: Sampled, layout: Layout, piece: Piece) -> None:
    name, place = variable.stan_name, layout.places[variable.name]
    if variable.stan_size:
        at = np.arange(place.start, place.stop) + 1
        value = f"free[{piece.declare(f'array[{variable.stan_size}] int', f'{name}_at', at)}]"
    else:
        value = f"free[{piece.declare('int', f'{name}_at', place.start + 1)}]"
    supports = scales(model, variable)
    if variable.support == "ordered":
        value = f"increasing({value}, {piece.declare('int', 'anchor', layout.anchor + 1)})"
    elif len(set(supports)) == 1:
        value = TRANSFORMS[supports[0]].format(value, name=name)
    piece.statements.append(f"{name} = {value};")
    for support in sorted(set(supports) - {"real"}) if len(set(supports)) > 1 else ():
        which = piece.positions(f"{name}_{support}", np.flatnonzero(np.equal(supports, support)))
        bounded = TRANSFORMS[support].format(f"free[{name}_at[{which}]]")
        piece.statements.append(f"{name}[{which}] = {bounded};")
    if layout.shifts[place].any() or (layout.factors[place] != 1).any():
        kind = f"vector[{variable.stan_size}]" if variable.stan_size else "real"
        shift, factor = (
            piece.declare(kind, f"{name}_{word}", x[place] if variable.stan_size else x[place][0])
            for word, x in (("shift", layout.shifts), ("factor", layout.factors))
        )
        piece.statements.append(f"{name} = {shift} + {factor} .* {name};  // its prior's bounds")


def _likelihood(model: Regression, flags: set[str], code: str) -> str:
    """`code` is the program so far. Its `log_likelihood` names the arguments that it needs."""
    signature = re.search(r"vector log_likelihood\(\w+ eta,([^)]*)\)", code)
    assert signature is not None
    arguments = re.findall(r"(\w+)(?:,|$)", signature[1])
    path = "regression/likelihood.stan"
    for effect in model.effects:
        arguments = list(map(effect.stan_argument, arguments))
        path = effect.stan_likelihood or path
    addends = [term for term in model.terms if term.stan_addend]
    predictor = " + ".join(term.stan_addend for term in addends)
    if len(predictor) > MAX_PREDICTOR:
        predictor = "\n+ ".join(term.stan_addend for term in addends)
    if not any(term.varies_by_row for term in addends):
        predictor = f"rep_vector({predictor or 0}, N)"
    slots = {
        "type": "matrix[N, K]" if model.design.contrasts else "vector[N]",
        "zeros": "rep_matrix(0, N, K)" if model.design.contrasts else "rep_vector(0, N)",
        "predictor": predictor,
        "arguments": ", ".join(arguments),
        "constant": " + log_constant" if "real log_constant" in code else "",
    }
    if model.threads > 1:
        path, slots = (
            "regression/threads.stan",
            slots | _in_parts(code, predictor, slots["arguments"]),
        )
    return fragment(path, flags, slots)


def _in_parts(code: str, predictor: str, arguments: str) -> dict[str, str]:
    """The slots of a function that takes every variable which the likelihood reads."""
    used = set(re.findall(source.NAME, f"weight {predictor} {arguments}"))
    types, by_row = {}, []
    for block, qualifier in (("data", "data "), ("transformed parameters", "")):
        for one in source.declarations(code, block):
            if one.name in used:
                array = "array[] " if one.text.startswith("array") else ""
                types[one.name] = qualifier + array + one.type.replace("ordered", "vector")
                by_row += [one.name] if re.search(r"\[N\b", one.text) else []
    sliced = re.compile(rf"\b({'|'.join(by_row)})\b")
    return {
        "signature": ", ".join(f"{stan_type} {name}" for name, stan_type in types.items()),
        "names": ", ".join(types),
        "predictor": sliced.sub(r"\1[from:to]", predictor),
        "arguments": sliced.sub(r"\1[from:to]", arguments),
    }
