"""Assembling a complete Stan program from the shipped files."""

import re
import textwrap
from functools import cache

from stanmodels.resources import shipped

_INCLUDE = re.compile(r"^( *)#include (\S+)\n", re.MULTILINE)


@cache
def program(path: str, family: str = "") -> str:
    """The file at `path` under stan/, with its includes filled in."""

    def included(line: re.Match[str]) -> str:
        indent, name = line.groups()
        name = f"families/{family}.stan" if name == "family.stan" else name
        return textwrap.indent(program(name, family), indent)

    return _INCLUDE.sub(included, (shipped("stan") / path).read_text(encoding="utf-8"))
