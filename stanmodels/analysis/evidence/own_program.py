"""Bridge sampling for a user's own Stan program and cmdstanpy fit."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stanmodels.analysis.evidence.marginal import MOST_SE
from stanmodels.arrays import Floats
from stanmodels.engine import Target
from stanmodels.errors import EvidenceError
from stanmodels.numerics.bridge import bridge_sample
from stanmodels.numerics.evidence import Evidence
from stanmodels.posterior.options import checked_seed
from stanmodels.posterior.verdict import judge

NOT_CODE = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
DROPS_CONSTANTS = re.compile(r"~|_lup[dm]f\b")
INCLUDE = re.compile(r"#include\s*[<\"]?([^\s>\"]+)[>\"]?")
MOST_INCLUDE_DEPTH = 10


def bridge_sampling(
    program: Any,
    fit: Any,
    data: Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    seed: int = 1,
) -> Evidence:
    """The log marginal likelihood of your own Stan program.

    program: a CmdStanModel, a path or the code. fit: its CmdStanMCMC. data: what it was given.
    Every density needs `target +=`, and the prior of a bounded parameter its normalising constant.
    """
    if not hasattr(fit, "method_variables"):
        raise EvidenceError("The second argument must be what cmdstanpy's sample() returned.")
    source = getattr(program, "stan_file", program)
    if isinstance(source, str) and "{" in source:
        code = _checked(source, "the program", Path.cwd(), 0)
    else:
        code = _checked(_text(source), Path(source).name, Path(source).parent, 0)
    target = Target(code, data if isinstance(data, Mapping) else _text(data) if data else {})
    points = _unconstrained(target, fit)
    columns = {name: values.T for name, values in fit.method_variables().items()}
    _require_same_density(target, points, columns["lp__"])
    names = target.bridgestan.param_unc_names()
    verdict = judge(points, names, {"diverging": columns.get("divergent__", np.zeros(1))})
    if not verdict.converged:
        raise EvidenceError(f"The fit did not converge. {' '.join(verdict.problems)}")
    evidence = bridge_sample(target.log_density, points, np.random.default_rng(checked_seed(seed)))
    if not evidence.se <= MOST_SE:
        raise EvidenceError(
            f"The marginal likelihood did not converge: its error is {evidence.se:.2g}. Sample "
            "again with several times as many draws."
        )
    return evidence


def _text(path: Any) -> str:
    try:
        return Path(path).read_text(encoding="utf-8")
    except (OSError, TypeError, UnicodeError) as error:
        raise EvidenceError(f"{path!r} cannot be read: {error}") from None


def _checked(code: str, name: str, folder: Path, depth: int) -> str:
    """The code with its includes filled in, if no line of it drops a constant."""
    if depth > MOST_INCLUDE_DEPTH:
        raise EvidenceError(f"{name} includes itself.")
    bare = NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), code)
    lines = enumerate(zip(bare.split("\n"), code.split("\n"), strict=True), 1)
    faults = [f"line {n}: {line.strip()}" for n, (x, line) in lines if DROPS_CONSTANTS.search(x)]
    if faults:
        raise EvidenceError(
            f"These lines of {name} drop constants, which makes a marginal likelihood wrong. Write "
            "each as `target += ..._lpdf(...)` or `_lpmf`, and sample again.\n  "
            + "\n  ".join(faults)
        )

    def included(found: re.Match[str]) -> str:
        if bare[found.start()] != "#":
            return found[0]
        return _checked(_text(folder / found[1]), found[1], folder, depth + 1) + "\n"

    return INCLUDE.sub(included, code)


def _unconstrained(target: Target, fit: Any) -> Floats:
    model = target.bridgestan
    dotted = [re.sub(r"[\[,]", ".", name).replace("]", "") for name in fit.column_names]
    try:
        table = fit.draws().swapaxes(0, 1)[..., [dotted.index(x) for x in model.param_names()]]
    except ValueError:
        raise EvidenceError("The fit lacks parameters that this program and data have.") from None
    try:
        return np.array([[model.param_unconstrain(x.copy()) for x in chain] for chain in table])
    except RuntimeError as error:
        raise EvidenceError(
            f"The draws are too coarsely rounded to meet their constraints ({error}). Sample "
            "again with sig_figs=17."
        ) from None


def _require_same_density(target: Target, points: Floats, recorded: Floats) -> None:
    step = max(1, points.shape[1] // 20)
    ours = np.array([target.log_density(point) for point in points[0, ::step]])
    if not np.allclose(ours, recorded[0, ::step], rtol=1e-5, atol=0.01):
        raise EvidenceError(
            "This program and data do not give the fit's lp__. Pass the very program and data that "
            "were sampled; if you did, sample again with sig_figs=17."
        )
