"""The chapter's leapfrog example (equations 13 and 21 to 23): reversibility and volume."""

from collections.abc import Callable

import numpy as np
from archive import Section, batch_error, match, options, run_alone
from matplotlib.figure import Figure

from stanmodels.samplers import hamiltonian_monte_carlo, leapfrog

SEED = 1
STEP, STEPS = 0.3, 20
START = np.array([0.0, 1.0])
Gradient = Callable[[np.ndarray], np.ndarray]
# Of the log density, which is minus the potential energy.
GRADIENTS: dict[str, Gradient] = {"normal": lambda x: -x, "quartic": lambda x: -(x**3)}


def path(gradient: Gradient, state: np.ndarray, steps: int = STEPS) -> np.ndarray:
    """A row of (position, momentum) for each step."""
    return np.hstack(leapfrog(gradient, state[:1], state[1:], STEP, steps))


def main(section: Section, engine: str) -> None:
    section.title = "Chapter: the leapfrog integrator"
    section.text(
        "The chapter's example is a standard normal, with energy (position² + momentum²) / 2. It "
        "prints properties and no numbers. A quartic potential, position⁴ / 4, tests them on "
        f"nonlinear dynamics too. Paths have {STEPS} steps of {STEP}. Our kinetic energy keeps "
        "the factor 1/2 that equation 14 omits."
    )
    numbers, flip, nudge = [], np.array([1, -1]), 1e-6
    for name, gradient in GRADIENTS.items():
        back = flip * path(gradient, flip * path(gradient, START)[-1])[-1]
        missed = float(np.linalg.norm(back - START))
        jacobian = [
            (path(gradient, START + d)[-1] - path(gradient, START - d)[-1]) / (2 * nudge)
            for d in nudge * np.eye(2)
        ]
        numbers += [
            match(f"{name}: gap after reversing", 0, missed, rounding=1e-12),
            match(f"{name}: Jacobian determinant", 1, np.linalg.det(jacobian), rounding=1e-7),
        ]

    # On a normal, the leapfrog conserves momentum^2 + (1 - STEP^2 / 4) position^2 exactly.
    position, momentum = path(GRADIENTS["normal"], START)[-1]
    gained, expected = (position**2 + momentum**2 - 1) / 2, (STEP * position) ** 2 / 8
    numbers.append(match("normal: energy gained on the path", expected, gained, rounding=1e-12))

    chain = hamiltonian_monte_carlo(
        lambda x: (float(-x @ x / 2), -x),
        np.zeros(1),
        np.random.default_rng(SEED),
        draws=10_000,
        step_size=STEP,
    )
    x = chain.draws[:, 0]
    numbers += [
        match("Hamiltonian Monte Carlo: mean", 0, x.mean(), batch_error(x)),
        match("Hamiltonian Monte Carlo: mean square", 1, (x**2).mean(), batch_error(x**2)),
    ]
    section.compare(
        "properties",
        "Tolerances without a Monte Carlo error allow for floating point and finite differences.",
        "Exact",
        numbers,
    )
    section.figure(
        "leapfrog",
        "Left: reversing the momentum retraces the path. Right: a region changes its shape and "
        "keeps its area.",
        phase_space(),
    )


def phase_space() -> Figure:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    angles = np.linspace(0, 2 * np.pi, 400)
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    forward = path(GRADIENTS["normal"], START)
    back = path(GRADIENTS["normal"], forward[-1] * [1, -1]) * [1, -1]
    left.plot(*circle.T, color="0.7", label="Exact")
    left.plot(*forward.T, "k.", label="Forward")
    left.plot(*back.T, "ko", fillstyle="none", markersize=8, label="Reversed")
    left.legend(loc="center")

    edges = np.array([path(GRADIENTS["quartic"], START + 0.25 * point) for point in circle])
    for step in (0, 5, 10, 15):
        x, p = edges[:, step].T
        right.fill(x, p, facecolor="0.85", edgecolor="black", linewidth=0.6)
        area = abs(np.trapezoid(p, x))
        label = f"Step {step}\narea {area:.3f}"
        right.text(0.5 * x.mean(), 0.5 * p.mean(), label, ha="center", va="center", fontsize=7)
    for ax, title in [(left, "Normal"), (right, "Quartic")]:
        ax.set(title=title, xlabel="Position", ylabel="Momentum", aspect="equal")
        ax.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))
    return figure


if __name__ == "__main__":
    run_alone("leapfrog", main, options(__doc__))
