"""A program's text with its includes filled in, and where each line came from."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stanmodels.engine import source
from stanmodels.errors import LimitError, ModelError, suggestion

MAX_CHARACTERS = 1_000_000
MAX_INCLUDE_DEPTH = 10
UNNAMED = "the program"
_INCLUDE = re.compile(r"#include\s*(?:\"([^\"\n]+)\"|<([^>\n]+)>|([^\s\"<>]+))")


@dataclass(frozen=True)
class ProgramText:
    name: str  # its file's, without the folder
    code: str
    origins: tuple[tuple[str, int], ...]  # each line's file, and its number there

    @classmethod
    def read(cls, program: object) -> "ProgramText":
        """From a path, or from the text itself."""
        if isinstance(program, str) and ("{" in program or "\n" in program):
            name, lines = UNNAMED, _lines(program, UNNAMED, (Path.cwd(),), 0)
        elif isinstance(program, str | os.PathLike):
            path = Path(os.path.expanduser(program))
            name, lines = path.name, _lines(read_text(path), path.name, (path.parent,), 0)
        else:
            raise ModelError(f"A Stan program is a path or text, not a {type(program).__name__}.")
        return cls(name, "\n".join(text for text, _ in lines), tuple(origin for _, origin in lines))

    @cached_property
    def bare(self) -> str:
        return source.bare(self.code)

    def declarations(self, *blocks: str) -> list[source.Declaration]:
        return [one for block in blocks for one in source.declarations(self.code, block)]

    def block(self, name: str) -> str:
        """Its inside, without comments."""
        return self.bare[source.blocks(self.code).get(name, slice(0))]

    def place(self, line: int) -> str:
        name, number = self.origins[min(line, len(self.origins)) - 1]
        return f"line {number}" if name == self.name else f"{name}, line {number}"

    def quote(self, line: int) -> str:
        return f"{self.place(line)}: {self.code.split(chr(10))[line - 1].strip()[:200]}"


def read_text(path: Path) -> str:
    if not os.path.isfile(path):
        nearby = os.listdir(path.parent) if os.access(path.parent, os.R_OK | os.X_OK) else []
        hint = suggestion(path.name, nearby)
        raise ModelError(f"There is no file {str(path)!r}. {hint if hint.endswith('?') else ''}")
    try:
        # Stan allows other bytes than ASCII only in comments and strings.
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None


def _lines(
    code: str, name: str, folders: tuple[Path, ...], depth: int
) -> list[tuple[str, tuple[str, int]]]:
    if depth > MAX_INCLUDE_DEPTH:
        raise ModelError(f"{name} includes itself.")
    _check_length(len(code), name)
    code = re.sub(r"\r\n?", "\n", code).removeprefix("\ufeff")
    lines: list[tuple[str, tuple[str, int]]] = []
    pairs = zip(code.split("\n"), source.bare(code).split("\n"), strict=True)
    for number, (line, bare) in enumerate(pairs, 1):
        start = 0
        for found in _INCLUDE.finditer(line):
            if bare[found.start()] == "#":
                included = found[1] or found[2] or found[3]
                paths = [folder / included for folder in folders]
                path = next((path for path in paths if os.path.isfile(path)), paths[0])
                lines.append((line[start : found.start()], (name, number)))
                lines += _lines(read_text(path), path.name, (folders[0], path.parent), depth + 1)
                _check_length(sum(len(text) + 1 for text, _ in lines), name)
                start = found.end()
        lines.append((line[start:], (name, number)))
    return lines


def _check_length(characters: int, name: str) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(f"{name} has over {MAX_CHARACTERS:,} characters, the limit for a program.")
