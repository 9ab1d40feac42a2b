"""The mode of a log density and the curvature there, by Newton's method from its gradient."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats

Gradient = Callable[[Floats], tuple[float, Floats]]
MOST_STEPS = 80
DIFFERENCE = 1e-4
LONGEST_FIRST_STEP = 3.0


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


def laplace(gradient: Gradient, start: Floats, tolerance: float = 0.02) -> Laplace:
    """`tolerance` is the remaining distance to the mode, in posterior SDs."""
    point, identity = start, np.eye(len(start))
    height, slope = gradient(point)
    root, reach = identity, LONGEST_FIRST_STEP
    for _ in range(MOST_STEPS if np.isfinite(height) and len(start) else 0):
        # Differences are taken along the last root, so that they suit the density's own scale.
        moved = np.array([gradient(point + DIFFERENCE * column)[1] for column in root.T])
        curvature = (slope - moved) @ root / DIFFERENCE
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        if not np.isfinite(values).all():
            break
        # Where the density is not concave, step as if it were.
        root = root @ vectors / np.sqrt(np.maximum(np.abs(values), 1e-2))
        whitened = root.T @ slope
        if np.linalg.norm(whitened) < tolerance and values.min() > 1e-2:
            return Laplace(point + root @ whitened, root, True)
        step = root @ whitened
        step *= min(1.0, reach / max(np.abs(step).max(), 1e-300))
        for halvings in range(50):
            new_height, new_slope = gradient(point + step)
            if new_height >= height:
                reach = 2 * reach if halvings == 0 else LONGEST_FIRST_STEP
                break
            step /= 2
        else:
            break
        point, height, slope = point + step, new_height, new_slope
    return Laplace(point, identity, found=not len(start))
