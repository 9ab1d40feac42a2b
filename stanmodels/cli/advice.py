"""Advice that names Python arguments, reworded to name the command line's options."""

import ast
import re
import shlex

OPTIONS = {"labels": "--label", "table": "--sheet", "priors": "--prior"} | {
    name: "--" + name.replace("_", "-")
    for name in (
        *("order", "missing", "trials", "frequency_weights", "survey_weights", "family"),
        *("encoding", "decimal", "engine", "method", "seed", "chains", "draws", "warmup"),
        *("thin", "adapt_delta", "cores"),
    )
}
PHRASES = {
    "order=[...], or make it an ordered Categorical": '--order "lowest,...,highest"',
    "order=[failure, success]": "--order FAILURE,SUCCESS",
    "order= is [failure, success]": "--order is FAILURE,SUCCESS",
    "save with data=False": "add --no-data",
    "saved with data=True": "saved without --no-data",
}
_CODES = re.compile(r"missing=(\{.+?: \[.*?\]\})")
_ARGUMENT = re.compile(rf"(?<![\w'(\[.=-])({'|'.join(OPTIONS)})=(?:'([^' ]+)'|(?![\w=\"'(\[{{]))")


def for_the_shell(message: str) -> str:
    for python, shell in PHRASES.items():
        message = message.replace(python, shell)
    pieces = _CODES.split(message)
    pieces[::2] = [_ARGUMENT.sub(_option, text) for text in pieces[::2]]
    pieces[1::2] = [_missing(text) for text in pieces[1::2]]
    return re.sub(r"\bstm\.(?=[A-Z])", "", "".join(pieces))


def _option(found: re.Match[str]) -> str:
    name, value = found.groups()
    if value is None:
        return OPTIONS[name]
    return f"{OPTIONS[name]} {value}" if value.isidentifier() else f'{OPTIONS[name]} "{value}"'


def _missing(literal: str) -> str:
    try:
        [(column, codes)] = ast.literal_eval(literal).items()
    except (SyntaxError, ValueError):
        return "--missing COLUMN=CODE,CODE"
    values = [str(code) for code in codes]
    values = ['"{}"'.format(x.replace('"', '""')) if re.search('[,"]', x) else x for x in values]
    return f"--missing {_quoted(column + '=' + ','.join(values))}"


def _quoted(word: str) -> str:
    """In double quotes, which every shell reads, unless a POSIX shell would expand their inside."""
    if re.search(r'["$`\\!]', word):
        return shlex.quote(word)
    return f'"{word}"'
