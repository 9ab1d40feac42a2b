"""Reading Stan text: its blocks, statements and declarations. Stan's compiler judges its syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NAME = r"[A-Za-z]\w*"
_NOT_CODE = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TYPE = re.compile(
    r"(?:array|int|real|complex|tuple|ordered|positive_ordered|simplex|cholesky_factor_co(?:rr|v)"
    r"|(?:row_|unit_|sum_to_zero_|complex_|complex_row_)?vector"
    r"|(?:corr_|cov_|sum_to_zero_|complex_|row_stochastic_|column_stochastic_)?matrix)\b"
)


@dataclass(frozen=True)
class Declaration:
    name: str
    type: str  # "int", "vector", "simplex": that of an array's elements
    text: str  # the whole statement, without comments
    end: int  # its place in the code

    @property
    def bounds(self) -> dict[str, str]:
        found = re.findall(r"\b(lower|upper)\s*=\s*([^,>]+)", self.text)
        return {side: value.strip() for side, value in found}


def bare(code: str) -> str:
    """With comments and strings blanked, so that every place stays where it was."""
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), code)


def closing(text: str, opening: int) -> int:
    """The place of the bracket that closes the one at `opening`, or else the end."""
    depth = 0
    for bracket in re.compile(r"[][(){}]").finditer(text, opening):
        depth += 1 if bracket[0] in "[({" else -1
        if not depth:
            return bracket.start()
    return len(text)


def blocks(code: str) -> dict[str, slice]:
    """Where the inside of each block lies, by its name."""
    text, found, position = bare(code), {}, 0
    while (opening := text.find("{", position)) >= 0:
        end = closing(text, opening)
        found[" ".join(text[position:opening].split())] = slice(opening + 1, end)
        position = end + 1
    return found


def statements(code: str, block: str) -> Iterator[slice]:
    """Where each of a block's outermost statements lies. A loop or a branch is one statement."""
    text, inside = bare(code), blocks(code).get(block, slice(0, 0))
    start = position = inside.start
    while mark := re.compile(r"[;[({]").search(text, position, inside.stop):
        position = mark.end() if mark[0] == ";" else closing(text, mark.start()) + 1
        is_literal = mark[0] == "{" and ";" not in text[mark.start() : position]
        continues = re.compile(r"\s*else\b").match(text, position)
        if mark[0] in ";{" and not is_literal and not continues:
            yield slice(position - len(text[start:position].lstrip()), position)
            start = position


def declarations(code: str, block: str) -> list[Declaration]:
    """The variables of a block, in order."""
    text, found = bare(code), []
    for place in statements(code, block):
        statement = " ".join(text[place].split())
        if _TYPE.match(statement):
            outline = re.sub(
                r"<\s*(lower|upper|offset|multiplier)\b[^>]*>", " ", _outline(statement)
            )
            first, *others = (part.split("=")[0].split() for part in outline[:-1].split(","))
            names = [first[-1], *(words[0] for words in others)]
            found += [Declaration(name, first[-2], statement, place.stop) for name in names]
    return found


def line_at(code: str, position: int) -> int:
    return code.count("\n", 0, position) + 1


def _outline(text: str) -> str:
    """Without whatever stands in brackets."""
    while bracket := re.search(r"[(\[{]", text):
        text = f"{text[: bracket.start()]} {text[closing(text, bracket.start()) + 1 :]}"
    return text
