"""The offsets: a part of eta whose coefficient is one."""

from collections.abc import Collection

from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.term import Term


class Offset(Term):
    name, stan_file, stan_addend = "offset", "regression/terms/offset.stan", "eta_offset"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        return {} if design.has_offset else None

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return rows.offset

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"eta_offset": rows.offset}
