"""The mode of a log density and the curvature there, by Newton's method from its gradient."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats

Gradient = Callable[[Floats], tuple[float, Floats]]
MAX_STEPS = 80
DIFFERENCE = 1e-4
MAX_FIRST_STEP = 3.0
STALLED = 12  # halvings of a step


@dataclass(frozen=True, eq=False)
class Laplace:
    """N(mode, root root'). Unless `found`, it is only the best point reached."""

    mode: Floats
    root: Floats
    found: bool

    @property
    def covariance(self) -> Floats:
        product = self.root @ self.root.T
        return (product + product.T) / 2


def laplace(evaluate: Gradient, start: Floats, tolerance: float = 0.02) -> Laplace:
    """`tolerance` is the remaining distance to the mode, in posterior SDs."""
    point, identity = start, np.eye(len(start))
    log_density, gradient = evaluate(point)
    root, reach = identity, MAX_FIRST_STEP
    for _ in range(MAX_STEPS if np.isfinite(log_density) and len(start) else 0):
        # Differences are taken along the last root, so that they suit the density's own scale.
        moved = np.array([evaluate(point + DIFFERENCE * column)[1] for column in root.T])
        curvature = (gradient - moved) @ root / DIFFERENCE
        if not np.isfinite(curvature).all():
            break
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        # Where the density is not concave, step as if it were.
        root = root @ vectors / np.sqrt(np.maximum(np.abs(values), 1e-2))
        whitened = root.T @ gradient
        if np.linalg.norm(whitened) < tolerance and values.min() > 1e-2:
            return Laplace(point + root @ whitened, root, True)
        step = root @ whitened
        step *= min(1.0, reach / max(np.abs(step).max(), 1e-300))
        for halvings in range(50):
            new_log_density, new_gradient = evaluate(point + step)
            if new_log_density >= log_density:
                reach = 2 * reach if halvings == 0 else MAX_FIRST_STEP
                break
            step /= 2
        else:
            break
        if halvings > STALLED and new_log_density - log_density < 1e-6:
            break
        point, log_density, gradient = point + step, new_log_density, new_gradient
    return Laplace(point, identity, found=not len(start))
