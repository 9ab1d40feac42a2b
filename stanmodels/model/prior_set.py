"""Every prior of one model, with the defaults filled in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.model.layout import Layout
from stanmodels.priors import (
    Flat,
    MultivariateNormal,
    Prior,
    log_probability_increasing,
    prior_from_dict,
)


@dataclass(frozen=True)
class PriorSet:
    layout: Layout
    names: tuple[str, ...]  # what each prior is on; "" for a parameter that the model lacks
    entries: tuple[Prior | float | None, ...]  # a number fixes; None defers to `joint`
    joint: MultivariateNormal | None
    at_mean: bool  # the intercept's or thresholds' prior is at the mean of x, not at x = 0
    stated: frozenset[str]  # the names whose prior the user gave

    @property
    def joint_index(self) -> list[int]:
        """The entries of `joint` in its own order, which puts an intercept first."""
        index = [i for i, entry in enumerate(self.entries) if entry is None]
        return sorted(index, key=lambda i: i != self.layout.intercept)

    @property
    def on_variance(self) -> bool:
        return self.names[self.layout.dispersion] == "sigma2"

    def is_fixed(self, i: int) -> bool:
        return isinstance(self.entries[i], float)

    def is_cut_at_zero(self, i: int) -> bool:
        entry = self.entries[i]
        positive = i == self.layout.dispersion or i >= self.layout.hyper.start
        return positive and isinstance(entry, Prior) and entry.support == "real"

    def marginal(self, i: int) -> Prior | float:
        """Before any ordering or cutting off at zero."""
        entry = self.entries[i]
        if entry is None:
            assert self.joint is not None
            return self.joint.marginal(self.joint_index.index(i))
        return entry

    @cached_property
    def improper(self) -> tuple[str, ...]:
        suspect = [i for i, entry in enumerate(self.entries) if isinstance(entry, Flat)]
        if self.joint is not None and not self.joint.proper:
            suspect += [i for i in self.joint_index if isinstance(self.marginal(i), Flat)]
        return tuple(self.names[i] for i in sorted(suspect))

    @cached_property
    def log_constant(self) -> float:
        """What ordering the thresholds and cutting priors off at zero add to the log density."""
        total = 0.0
        for i, entry in enumerate(self.entries):
            if isinstance(entry, Prior) and entry.proper and self.is_cut_at_zero(i):
                total -= float(entry.log_survival(0.0))
        on_thresholds = [p for p in self.entries[self.layout.thresholds] if isinstance(p, Prior)]
        if on_thresholds and all(prior.proper for prior in on_thresholds):
            total -= log_probability_increasing(on_thresholds)
        return total

    def log_density(self, values: Floats) -> Floats:
        """At `Model.prior_quantities`, one row for each draw."""
        total = np.full(len(values), self.log_constant)
        for entry, column in zip(self.entries, values.T, strict=True):
            if isinstance(entry, Prior):
                total += entry.logpdf(column)
        if self.joint is not None:
            total += self.joint.logpdf(values[:, self.joint_index])
        return total

    def with_slopes_scaled(self, factor: float) -> "PriorSet":
        entries = tuple(
            entry.scaled(factor) if isinstance(entry, Prior) and i < self.layout.n_slopes else entry
            for i, entry in enumerate(self.entries)
        )
        joint = self.joint
        if joint is not None:
            by = np.where(np.array(self.joint_index) < self.layout.n_slopes, factor, 1.0)
            joint = MultivariateNormal(joint.mean, precision=joint.precision / np.outer(by, by))
        return replace(self, entries=entries, joint=joint)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, by name, so that it does not depend on the layout."""
        return {
            "independent": {
                name: entry.to_dict() if isinstance(entry, Prior) else entry
                for name, entry in zip(self.names, self.entries, strict=True)
                if name and entry is not None
            },
            "joint": self.joint and self.joint.to_dict(),
            "at_mean": self.at_mean,
            "stated": sorted(self.stated),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any], layout: Layout, names: tuple[str, ...]) -> "PriorSet":
        """What `to_dict` gave. `names` are the parameters' in the order of `layout`."""
        independent = saved["independent"]
        on, entries = list(names), [independent.get(name) for name in names]
        if names[layout.dispersion] == "sigma" and "sigma" not in independent:
            on[layout.dispersion], entries[layout.dispersion] = "sigma2", independent["sigma2"]
        for i, absent in ((layout.intercept, 0.0), (layout.dispersion, 1.0)):
            entries[i] = entries[i] if names[i] else absent
        joint: Any = saved["joint"] and prior_from_dict(saved["joint"])
        entries = [prior_from_dict(e) if isinstance(e, dict) else e for e in entries]
        at_mean, stated = bool(saved["at_mean"]), frozenset(saved["stated"])
        return cls(layout, tuple(on), tuple(entries), joint, at_mean, stated)
