"""A formula changed by another, in which a dot stands for what was there."""

import re
from collections.abc import Sequence

from stanmodels.errors import FormulaError
from stanmodels.formula import syntax
from stanmodels.formula.parsing import TOKEN, parse_formula, split, summands

Summand = tuple[str, str]  # a sign and a term
SPECIAL = ("dp", "offset", "cs", "choice", "available")


def updated(formula: str, change: str, others: Sequence[str] = ()) -> str:
    """`others` are the columns that a dot in `formula` stands for."""
    syntax.check_text(change, "formula")
    outcome, old = formula_parts(formula)
    new_outcome, changes = formula_parts(change if "~" in change else f"~ . {change}")
    outcome = _replaced(new_outcome or ".", outcome)
    terms: list[Summand] = []
    for sign, term in changes:
        if (sign, term) == ("+", "."):
            terms += old
        elif _replaced(term, "") != term:  # as in . * x, in which no effect takes part
            plain = [x for x in old if not _is_special(x[1])]
            terms.append((sign, _replaced(term, f"({_joined(plain)})")))
            terms += [x for x in old if x not in plain and x not in terms]
        elif sign == "-" and term not in ("0", "1"):
            terms = _without(outcome, terms, term, others)
        elif not any(x == sign and _same(term, own) for x, own in terms):
            terms.append((sign, term))
    return f"{outcome} ~ {_joined(terms)}"


def formula_parts(formula: str) -> tuple[str, list[Summand]]:
    """The left side and the right side's terms, spelt as they were."""
    spans = [_Token(found[0], found.span()) for found in TOKEN.finditer(formula)]
    sides = split(list(spans), "~")
    if len(sides) != 2 or not sides[1]:
        raise FormulaError(f"A change has the form '. ~ . + x - z', but this is {formula!r}.")

    def text(tokens: list[str]) -> str:
        own = [x for x in tokens if isinstance(x, _Token)]
        return formula[own[0].span[0] : own[-1].span[1]] if own else ""

    return text(sides[0]), [(sign, text(part)) for sign, part in summands(sides[1])]


class _Token(str):
    span: tuple[int, int]

    def __new__(cls, text: str, span: tuple[int, int]) -> "_Token":
        token = super().__new__(cls, text)
        token.span = span
        return token


def _replaced(text: str, dot: str) -> str:
    def own(found: re.Match[str]) -> str:
        is_decimal = text[found.end() : found.end() + 1].isdigit()
        return dot if found[0] == "." and not is_decimal else found[0]

    return TOKEN.sub(own, text)


def _joined(terms: list[Summand]) -> str:
    return " ".join(f"{sign} {term}" for sign, term in terms).removeprefix("+ ") or "1"


def _same(first: str, second: str) -> bool:
    return TOKEN.findall(first) == TOKEN.findall(second)


def _is_special(term: str) -> bool:
    tokens = TOKEN.findall(term)
    return (tokens[0] in SPECIAL and tokens[1:2] == ["("]) or (tokens[0] == "(" and "|" in tokens)


def _without(outcome: str, terms: list[Summand], term: str, others: Sequence[str]) -> list[Summand]:
    """A column also takes its C(column) with it. What is not there is refused, since a slip of
    spelling would otherwise leave the model as it was."""

    def products(terms: list[Summand]) -> set[frozenset[str]]:
        parsed = parse_formula(f"{outcome} ~ {_joined(terms)}", others)
        return set(map(frozenset, parsed.parts["eta"].products))

    def is_it(own: str) -> bool:
        tokens = TOKEN.findall(own)
        is_factor = tokens[0] in ("C", "factor", "as.factor") and tokens[1:3] == ["(", term]
        is_whole = is_factor and tokens[3] in ",)" and len(split(tokens, ":")) == 1
        return _same(own, term) or (is_whole and len(split(tokens, "*")) == 1)

    kept = [x for x in terms if x[0] == "-" or not is_it(x[1])]
    if not _is_special(term) and products([*kept, ("-", term)]) != products(kept):
        kept = [*kept, ("-", term)]
    if kept == terms:
        raise FormulaError(f"{term!r} cannot be removed, since the terms are {_joined(terms)}.")
    return kept
