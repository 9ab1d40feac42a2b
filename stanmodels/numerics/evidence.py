"""The result of computing a marginal likelihood."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Evidence:
    """A natural-log marginal likelihood, its Monte Carlo standard error and how it was found."""

    log: float
    se: float
    method: str

    def __repr__(self) -> str:
        error = f"SE {self.se:.2g}, " if self.se else ""
        return f"Log marginal likelihood {self.log:.3f} ({error}{self.method})"
