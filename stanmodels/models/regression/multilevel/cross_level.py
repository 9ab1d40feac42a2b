"""A cross-level interaction needs a random slope (Heisig and Schaeffer, 2019)."""

import numpy as np

from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.formula.parsing import with_slopes
from stanmodels.models.regression.multilevel.grouped import Grouped


def missing_slopes(design: Design, sample: Sample, grouped: Grouped) -> list[str]:
    interactions = [block for block in design.parts["eta"].blocks if len(block) > 1]
    if not interactions or grouped.size == len(sample):
        return []
    group, values = sample.groups[grouped.place], design.variable_values(sample.frame)
    first = np.unique(group, return_index=True)[1][group]
    varies = {name: bool((own != own[first]).any()) for name, own in values.items()}
    random = [part for part, _ in design.varying(grouped.place)]
    present = [{name for name, _ in block} for part in random for block in part.blocks]
    lacking: dict[str, list[str]] = {}
    for block in interactions:
        within = [name for name, _ in block if varies[name]]
        if 0 < len(within) < len(block) and set(within) not in present:
            lacking.setdefault(":".join(within), []).append(":".join(name for name, _ in block))
    if not lacking:
        return []
    terms = ", ".join(dict.fromkeys(term for terms in lacking.values() for term in terms))
    return [
        f"{terms} is a cross-level interaction without a random slope for {' or '.join(lacking)}, "
        "so its interval may be far too narrow. Fit "
        f"{with_slopes(design.formula, grouped.grouping.columns, list(lacking))}."
    ]
