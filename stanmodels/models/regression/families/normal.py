"""N(eta, sigma^2)."""

import numpy as np

from stanmodels import priors
from stanmodels.arrays import Floats
from stanmodels.data.types import Sample, WeightedRows
from stanmodels.models.regression.families.family import (
    Family,
    Parameter,
    Values,
)
from stanmodels.models.regression.families.links import IDENTITY, LOG
from stanmodels.models.regression.merging import distinct


def _about_the_mean(family: Family, sample: Sample) -> priors.Prior:
    return priors.Normal(family.typical_eta(sample), family.link.large * family.unit(sample))


def _about_the_sd(family: Family, sample: Sample) -> priors.Prior:
    return priors.Exponential(1 / family.unit(sample))


MEAN = Parameter("eta", IDENTITY, _about_the_mean)
SIGMA = Parameter(
    "sigma",
    LOG,
    _about_the_sd,
    "Residual SD",
    square=("sigma2", "Residual variance"),
    fixable=True,
    is_residual_sd=True,
    submodel="optional",
)


class Normal(Family):
    name, title = "normal", "Normal regression"
    parameters = (MEAN, SIGMA)
    kind = "continuous"

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        sigma = values["sigma"]
        return -0.5 * ((y - eta) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return eta + values["sigma"] * rng.standard_normal(eta.shape)

    def typical_eta(self, sample: Sample) -> float:
        return float(np.average(sample.y - sample.offset, weights=sample.weights))

    def unit(self, sample: Sample) -> float:
        deviation = sample.y - sample.offset - self.typical_eta(sample)
        return float(np.sqrt(np.average(deviation**2, weights=sample.weights))) or 1.0

    def compress(self, rows: WeightedRows) -> WeightedRows:
        """In each large cell of groups, 2 (slopes + 1) rows with the cell's weight, means and
        cross-products, which are all that its likelihood depends on."""
        table = np.column_stack([rows.X, rows.y - rows.offset])
        width = table.shape[1]
        cell = distinct(rows.groups, len(rows))[1]
        sizes = np.bincount(cell)
        kept = np.flatnonzero(sizes[cell] <= 2 * width)
        tables, weights, sources = [table[kept]], [rows.weights[kept]], [kept]
        for members in np.split(np.argsort(cell, kind="stable"), np.cumsum(sizes)[:-1]):
            if len(members) > 2 * width:
                shares = rows.weights[members] / rows.weights[members].sum()
                mean = shares @ table[members]
                root = np.linalg.qr((table[members] - mean) * np.sqrt(width * shares)[:, None], "r")
                tables.append(np.vstack([mean + root, mean - root]))
                weights.append(np.full(2 * width, rows.weights[members].sum() / (2 * width)))
                sources.append(np.full(2 * width, members[0]))
        table, source = np.vstack(tables), np.concatenate(sources)
        groups = tuple(group[source] for group in rows.groups)
        zeros = np.zeros(len(table))
        return WeightedRows(
            table[:, :-1], zeros, zeros + 1, groups, table[:, -1], np.hstack(weights)
        )


FAMILY = Normal()
