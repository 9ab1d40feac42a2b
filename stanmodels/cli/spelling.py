"""An error's message with the command line's options in place of Python's arguments."""

import re
import shlex
from collections.abc import Iterable, Mapping

from stanmodels.errors import Option

RENAMED = {"labels": "--label", "table": "--sheet", "priors": "--prior"}


def for_the_shell(pieces: Iterable[object]) -> str:
    return "".join(spelt(piece) if isinstance(piece, Option) else str(piece) for piece in pieces)


def spelt(option: Option) -> str:
    """So that it can be pasted into a command."""
    name = RENAMED.get(option.name, "--" + option.name.replace("_", "-"))
    match option.value:
        case None | True:
            return name
        case False:
            return f"--no-{name[2:]}"
        case Mapping() as codes:
            return " ".join(f"{name} {_quoted(f'{x}={_listed(y)}')}" for x, y in codes.items())
        case list() as values:
            return f"{name} {_quoted(_listed(values))}"
    value = str(option.value)
    return f"{name} {value if value.isidentifier() else _quoted(value)}"


def _listed(values: Iterable[object]) -> str:
    texts = map(str, values)
    return ",".join(
        '"{}"'.format(x.replace('"', '""')) if re.search('[,"]', x) else x for x in texts
    )


def _quoted(word: str) -> str:
    """In double quotes, which every shell reads, unless a POSIX shell would expand their inside."""
    if re.search(r'["$`\\!]', word):
        return shlex.quote(word)
    return f'"{word}"'
