"""Assembling one Stan program from the shipped files. stan/README.md gives their rules."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from string import Template

from stanmodels.engine import source
from stanmodels.resources import shipped

BLOCKS = ("functions", "data", "transformed data", "parameters", "transformed parameters", "model")
_INCLUDE = re.compile(r"^( *)#include (\S+)\n", re.MULTILINE)
_LINES = r"((?:(?! *#).*\n)*)"
_CHOICE = re.compile(rf"^ *#if (\w+)\n{_LINES}(?: *#else\n{_LINES})? *#end\n", re.MULTILINE)
_SLOT = re.compile(r"^( *)\$(\w+)\n", re.MULTILINE)


@cache
def shipped_text(path: str) -> str:
    """The file at `path` under stan/, with its includes filled in."""
    text = (shipped("stan") / path).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda line: textwrap.indent(shipped_text(line[2]), line[1]), text)


def fragment(path: str, flags: Iterable[str] = (), slots: Mapping[str, str] | None = None) -> str:
    """A shipped file with its choices made and its slots filled."""
    flags, slots = set(flags), slots or {}
    text = shipped_text(path)
    while _CHOICE.search(text):  # the innermost first
        text = _CHOICE.sub(lambda x: x[2] if x[1] in flags else x[3] or "", text)
    text = _SLOT.sub(
        lambda x: textwrap.indent(slots[x[2]], x[1]) + "\n" if slots[x[2]] else "", text
    )
    return "".join(_filled(line, slots) for line in text.splitlines(keepends=True))


def _filled(line: str, slots: Mapping[str, str]) -> str:
    """A slot's further lines hang under its first."""
    start = re.sub(r"\$.*", "", line, flags=re.DOTALL)
    hanging = "\n" + " " * len(start)
    return Template(line).substitute({name: x.replace("\n", hanging) for name, x in slots.items()})


def block(name: str, lines: Iterable[str]) -> str:
    return f"{name} {{\n" + "".join(textwrap.indent(f"{line}\n", "  ") for line in lines) + "}\n"


@lru_cache(maxsize=64)
def merged(*fragments: str) -> str:
    """One program: the fragments' opening comments, and then each block's parts in their order."""
    openings = [re.split(r"(?m)^(?!//)", text, maxsplit=1)[0] for text in fragments]
    parts = [{name: text[at] for name, at in source.blocks(text).items()} for text in fragments]
    program = ["//\n".join(filter(None, openings))]
    for name in BLOCKS:
        if insides := [part[name].strip("\n") for part in parts if part.get(name, "").strip()]:
            program.append(f"{name} {{\n" + "\n\n".join(insides) + "\n}\n")
    return "".join(program)
