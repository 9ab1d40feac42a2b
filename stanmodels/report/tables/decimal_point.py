"""Lining up a column's numbers at the decimal point."""

import re
from collections import Counter
from collections.abc import Iterable

_POINTED = re.compile(r"(\(?<?-?[\d,]+)((?:\.\d+)?\)?)")


def halves(line: str) -> tuple[str, str] | None:
    """A single number up to its point, and from there on. None for words and intervals."""
    found = _POINTED.fullmatch(line)
    return (found[1], found[2]) if found else None


class Padding:
    """What each of a column's numbers lacks, on either side, to be as wide as all the others."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._left, self._right = Counter[str](), Counter[str]()
        for left, right in filter(None, map(halves, lines)):
            self._left |= _signs(left)
            self._right |= _signs(right)

    def around(self, line: str) -> tuple[str, str]:
        if (own := halves(line)) is None:
            return "", ""
        left, right = self._left - _signs(own[0]), self._right - _signs(own[1])
        return "".join(sorted(left.elements())), "".join(sorted(right.elements()))


def _signs(text: str) -> Counter[str]:
    """All digits are equally wide."""
    return Counter(re.sub(r"\d", "0", text))
