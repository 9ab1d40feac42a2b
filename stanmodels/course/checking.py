"""Students' answers against exercises/answers.toml."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import ModelError
from stanmodels.resources import shipped

RIGHT, UNANSWERED = "right.", "not answered yet."


@dataclass(frozen=True)
class Part:
    """One answer of a task. Without a tolerance, it is one of several choices."""

    name: str
    value: float | str | bool
    within: float | None = None
    mistakes: Sequence[tuple[Any, str]] = ()  # typical wrong answers, each with its advice

    def remark(self, answer: Any) -> str:
        if answer is ... or answer is None:
            return UNANSWERED
        if isinstance(answer, np.generic | np.ndarray | pd.Series) and answer.size == 1:
            answer = answer.item()
        if kind := self._lacking_kind(answer):
            return f"give {kind}; this is of type {type(answer).__name__}."
        if isinstance(answer, float) and not math.isfinite(answer):
            return f"{answer} is not a finite number. Look at the steps that made it."
        if self._matches(answer, self.value):
            return RIGHT
        advice = next((text for wrong, text in self.mistakes if self._matches(answer, wrong)), "")
        if not advice and self._is_rounded(answer):
            return f"{answer:g} is right, but rounded too coarsely. Give more digits."
        shown = f"{answer:.5g}" if isinstance(answer, float) else repr(answer)
        return f"{shown} is not right. {advice}".strip()

    def _is_rounded(self, answer: Any) -> bool:
        """Whether the right answer would be this with as few digits, and is still known by it."""
        if not self.within or isinstance(self.value, str) or not 0 < abs(answer) < 1e15:
            return False
        unit = 10.0 ** int(Decimal(f"{answer:.7g}").normalize().as_tuple().exponent)
        gap = abs(answer - self.value)
        return gap <= unit / 2 + min(self.within, unit / 10) and gap < abs(self.value) / 3

    def _lacking_kind(self, answer: Any) -> str | None:
        if isinstance(self.value, bool):
            return None if isinstance(answer, bool) else "True or False"
        if isinstance(self.value, str):
            return None if isinstance(answer, str) else "a letter in quotes"
        return None if isinstance(answer, Real) and not isinstance(answer, bool) else "one number"

    def _matches(self, answer: Any, target: Any) -> bool:
        if isinstance(target, str):
            return bool(answer.strip().casefold() == target)
        margin = self.within or 0
        return bool(target - margin <= answer <= target + margin)


@dataclass(frozen=True)
class Task:
    hint: str
    parts: tuple[Part, ...]


@dataclass(frozen=True, repr=False)
class Feedback:
    """True if every part is right. It shows at the end of a cell, or with `print`."""

    task: str
    remarks: dict[str, str]

    def __bool__(self) -> bool:
        return set(self.remarks.values()) == {RIGHT}

    def __repr__(self) -> str:
        help_offer = f'For help, run hint("{self.task}").'
        if self:
            return f"Task {self.task}: {RIGHT}"
        if set(self.remarks.values()) == {UNANSWERED}:
            return f"Task {self.task}: {UNANSWERED} {help_offer}"
        lines = [f"  {name}: {remark}" for name, remark in self.remarks.items()]
        return "\n".join([f"Task {self.task}: not there yet. {help_offer}", *lines])


@cache
def tasks() -> dict[str, Task]:
    key = tomllib.loads((shipped("exercises") / "answers.toml").read_text(encoding="utf-8"))
    return {
        number: Task(entry.pop("hint"), tuple(Part(name, **part) for name, part in entry.items()))
        for number, entry in key.items()
    }


def check(task: str, *answers: Any) -> Feedback:
    """Say which of a task's answers are right, without giving away the others."""
    parts = _task(task).parts
    if len(answers) != len(parts):
        names = ", ".join(part.name for part in parts)
        raise ModelError(f'Task {task} is checked with check("{task}", {names}).')
    return Feedback(task, {p.name: p.remark(x) for p, x in zip(parts, answers, strict=True)})


def hint(task: str) -> None:
    """Print a first step toward a task's answer."""
    print(_task(task).hint)


def _task(number: str) -> Task:
    if not isinstance(number, str) or number not in tasks():
        raise ModelError(f'There is no task {number!r}. Give its number in quotes, as in "2.3".')
    return tasks()[number]
