"""The term of the formula that each coefficient belongs to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stanmodels.core.description import RowSource
from stanmodels.formula import matrix
from stanmodels.models.regression.terms.coefficients import Coefficients

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


def row_sources(model: Regression) -> dict[str, RowSource]:
    design, of_column = model.design, {"Intercept": RowSource(("Intercept",), "Intercept", False)}
    for part in design.parts.values():
        for column in matrix.layout(part.blocks, design.codings):
            variables = [design.variables[name] for name, _, _ in column]
            names = [x for one in variables for x in (one.name, *one.columns)]
            of_column[matrix.column_name(column)] = RowSource(
                (matrix.column_name(column), ":".join(x.name for x in variables), *names),
                " \u00d7 ".join(", ".join(map(design.label, x.columns)) for x in variables),
                any(design.codings[x.name].levels for x in variables),
            )
    found = {} if design.contrasts else {column: of_column[column] for column in design.columns}
    for term in (term for term in model.terms if isinstance(term, Coefficients)):
        for layer in term.layers:
            found |= {term.named(layer, column)[0]: of_column[column] for column in term.columns}
    return found
