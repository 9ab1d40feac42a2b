"""The two ways to run a Stan program, behind one interface."""

from collections.abc import Callable
from typing import TypeVar

from stanmodels.engine.embedded import Target
from stanmodels.engine.installation import find_cmdstan, install_cmdstan
from stanmodels.engine.interface import Chains, CompilationFailure, Settings
from stanmodels.errors import EngineError, ModelError, Option, suggestion

__all__ = [
    "Chains",
    "Settings",
    "Target",
    "choose",
    "find_cmdstan",
    "install_cmdstan",
    "sample",
    "with_fallback",
]

T = TypeVar("T")
ENGINES = ("auto", "cmdstan", "embedded")


def choose(engine: str) -> str:
    """The engine to use: "cmdstan" or "embedded"."""
    if engine not in ENGINES:
        raise ModelError(f"There is no engine {engine!r}. {suggestion(engine, ENGINES)}")
    if engine != "embedded" and find_cmdstan() is not None:
        return "cmdstan"
    if engine == "cmdstan":
        raise EngineError(
            "CmdStan 2.37 or later was not found. Run `stanmodels install-cmdstan`, or use ",
            Option("engine", "embedded"),
            ".",
        )
    return "embedded"


def with_fallback(run: Callable[[str], T], engine: str) -> tuple[T, bool]:
    """`run` with the engine's name, and whether "auto" had to leave CmdStan."""
    try:
        return run(choose(engine)), False
    except CompilationFailure:
        if engine != "auto":
            raise
    return run("embedded"), True


def sample(engine: str, target: Target, settings: Settings) -> Chains:
    """Run Stan's NUTS."""
    if engine == "embedded":
        return target.sample(settings)
    from stanmodels.engine import cmdstan

    return cmdstan.sample(target, settings)
