"""Splits a formula into its outcome, terms, offsets and effects.

Formulaic expands the operators. It sees only placeholders, since it would run a user's text as
Python.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from stanmodels.errors import FormulaError, LimitError
from stanmodels.formula import limits, syntax, transforms

TOKEN = re.compile(rf"`[^`]*`|{syntax.STRING}|{syntax.NAME}|[0-9][\w.]*|\*\*|%in%|\S")
_OPERATORS = {"+", "-", "*", "/", ":", "^", "**", "%in%", "(", ")"}
_EXPANSION_STEPS = 50_000


@dataclass(frozen=True)
class Variable:
    """A column, or an expression in columns: what terms are products of."""

    name: str
    tree: ast.expr
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Terms:
    """A sum of products of variables."""

    products: tuple[tuple[str, ...], ...]
    intercept: bool


@dataclass(frozen=True)
class EffectTerm:
    kind: Literal["normal", "dp"]
    columns: tuple[str, ...]  # that name the groups
    varying: tuple[tuple[Terms, bool], ...] = ()  # each bracket's, and whether they are correlated


@dataclass(frozen=True)
class Formula:
    outcome: Variable
    variables: dict[str, Variable]  # those in any terms, by name
    parts: dict[str, Terms]  # "eta" comes first
    offsets: tuple[Variable, ...]
    effects: tuple[EffectTerm, ...]
    dotted: bool  # whether a dot stands for the other columns
    choices: tuple[str, ...] = ()  # the stems in choice()
    ballot: str = ""  # the stem in available()

    @property
    def intercept(self) -> bool:
        return self.parts["eta"].intercept

    @property
    def predictors(self) -> tuple[str, ...]:
        variables = (*self.variables.values(), *self.offsets)
        return tuple(dict.fromkeys(name for v in variables for name in v.columns))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.outcome.columns, *self.predictors, *self.group_columns)

    @property
    def group_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for effect in self.effects for name in effect.columns))


def parse_formula(
    text: str, others: Sequence[str] = (), submodels: Mapping[str, str] | None = None
) -> Formula:
    """`others` are the columns that a dot may stand for."""
    for one in (text, *(submodels or {}).values()):
        syntax.check_text(one, "formula")
    return _parse(text, tuple(others) if "." in text else (), tuple((submodels or {}).items()))


@lru_cache(maxsize=64)
def _parse(text: str, others: tuple[str, ...], submodels: tuple[tuple[str, str], ...]) -> Formula:
    tokens = TOKEN.findall(text)
    sides = split(tokens, "~")
    if len(sides) != 2 or not all(sides):
        raise FormulaError(f"A formula has the form 'outcome ~ predictors', but this is {text!r}.")
    if "|" in sides[0] and "(" not in sides[0][: sides[0].index("|")]:
        raise FormulaError("Name the column of trials or weights in an option, not after '|'.")
    outcome = _variable(sides[0])
    offsets: list[Variable] = []
    effects: list[EffectTerm] = []
    fixed: list[str] = []
    inside: dict[str, list[str]] = {"cs": [], "choice": [], "available": []}
    used: dict[str, Variable] = {}
    for sign, part in summands(sides[1]):
        whole_call = part[1:2] == ["("] and _closing(part, 1) == len(part) - 1
        in_brackets = part[:1] == ["("] and _closing(part, 0) == len(part) - 1
        if sign == "+" and whole_call and part[0] == "offset":
            offsets.append(_variable(part[2:-1]))
        elif sign == "+" and whole_call and part[0] == "dp":
            effects.append(EffectTerm("dp", _group_columns(part[2:-1]) if part[2:-1] else ()))
        elif sign == "+" and whole_call and part[0] in inside:
            inside[part[0]] += ["+", *part[2:-1]]
        elif sign == "+" and in_brackets and len(split(part[1:-1], "|")) > 1:
            effects.extend(_normal_effects(part[1:-1], used))
        else:
            fixed += [sign, *part]
    effects = _by_grouping(effects)
    taken = {*outcome.columns, *(name for effect in effects for name in effect.columns)}
    taken.update(name for offset in offsets for name in offset.columns)
    choices, ballot = (_stems(name, inside[name]) for name in ("choice", "available"))
    if ballot[1:]:
        raise FormulaError("A model may have only one available(). Combine their columns.")
    taken.update(name for name in others if name.startswith((*choices, *ballot)))
    own: dict[str, Variable] = {}
    parts = {"eta": _terms(fixed, own, text, [name for name in others if name not in taken])}
    if inside["cs"]:
        parts["cs"] = _terms(_signed(inside["cs"][1:]), own, text)
        moved = set(map(frozenset, parts["cs"].products))
        kept = (term for term in parts["eta"].products if frozenset(term) not in moved)
        parts["eta"] = replace(parts["eta"], products=tuple(kept))
        if not moved:
            raise FormulaError("cs() needs a predictor, as in cs(country).")
    parts |= {name: _submodel(name, right, own) for name, right in submodels}
    for place, effect in enumerate(effects):
        parts |= {f"{place}|{i}": terms for i, (terms, _) in enumerate(effect.varying)}
    if outcome.name in (used := own | used):
        raise FormulaError(f"{outcome.name!r} is on both sides of the formula. Remove one.")
    rest = tuple(offsets), tuple(effects), "." in fixed, choices, "".join(ballot)
    return Formula(outcome, used, parts, *rest)


def _signed(tokens: list[str]) -> list[str]:
    return [token for sign, part in summands(tokens) for token in (sign, *part)]


def _stems(function: str, tokens: list[str]) -> tuple[str, ...]:
    parts = split(tokens, "+")[1:]
    if not all(len(part) == 1 and _is_name(part[0]) for part in parts):
        raise FormulaError(
            f"{function}() takes the start of some columns' names, such as dist for distLabour "
            "and distGreen. Compute any transform in the data."
        )
    return tuple(dict.fromkeys(part[0].strip("`") for part in parts))


def _submodel(name: str, text: str, used: dict[str, Variable]) -> Terms:
    *left, right = split(TOKEN.findall(text), "~")
    if left not in ([], [[]], [[name]]) or not right:
        raise FormulaError(f"The submodel of {name} has the form '~ predictors', not {text!r}.")
    calls = {token for token, after in pairwise(right) if after == "("}
    if calls & {"dp", "offset", "cs", "choice"} or _has_effect(right):
        raise FormulaError(
            f"The submodel of {name} takes plain predictors, and no effects or offset."
        )
    terms = _terms(_signed(right), used, text)
    if not terms.products and (not terms.intercept or name == "scale"):
        raise FormulaError(f"The submodel of {name} needs a predictor, as in '~ age'.")
    return terms


def _has_effect(tokens: list[str]) -> bool:
    return any(part[0] == "(" and "|" in part for _, part in summands(tokens))


def _terms(
    tokens: list[str], used: dict[str, Variable], text: str, others: Sequence[str] = ()
) -> Terms:
    """Their variables are added to `used`."""
    skeleton, variables = _placeholders(tokens, list(others))
    terms, intercept = _expand(skeleton, text)
    used |= {variables[i].name: variables[i] for term in terms for i in term}
    return Terms(tuple(tuple(variables[i].name for i in term) for term in terms), intercept)


def with_slopes(text: str, columns: tuple[str, ...], slopes: list[str]) -> str:
    """The formula with these terms varying over a grouping."""
    plain = (x if re.fullmatch(syntax.NAME, x) else f"`{x}`" for x in columns)
    grouping, added = ":".join(plain), " + ".join(slopes)
    bracket = rf"\s*(\|\|?\s*{re.escape(grouping)}\s*\))"
    changed = re.sub(bracket, lambda found: f" + {added} {found[1]}", text, count=1)
    return changed if changed != text else f"{text} + (0 + {added} | {grouping})"


def _closing(tokens: list[str], start: int) -> int:
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] in ("(", "{")) - (tokens[position] in (")", "}"))
        if depth == 0:
            return position
    raise FormulaError(f"A bracket is never closed in {' '.join(tokens[start:])!r}.")


def split(tokens: list[str], separator: str) -> list[list[str]]:
    """The stretches between separators that stand outside all brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("(", "{")) - (token in (")", "}"))
        if depth > limits.NESTING:
            raise LimitError(f"A formula may nest {limits.NESTING} brackets at most.")
        if depth == 0 and token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def summands(tokens: list[str]) -> list[tuple[str, list[str]]]:
    found = []
    for stretch in split(tokens, "+"):
        added, *removed = split(stretch, "-")
        if not all(removed) or not (added or removed):
            raise FormulaError(f"A + or - lacks its term in {' '.join(tokens)!r}.")
        found += [("+", added)] * bool(added) + [("-", part) for part in removed]
    return found


def _variable(tokens: list[str]) -> Variable:
    # Tokens of signs and numbers rejoin as they were written: <=, 1e-3, .5
    text = ""
    for before, token in zip(["", *tokens], tokens, strict=False):
        apart = re.search(r"[\w`'\"]$", before) and re.match(r"[\w`'\"]", token)
        text += f" {token}" if apart else token
    tree = syntax.parse(text)
    name = syntax.spell(tree)
    if "^" in tokens:
        name = name.replace(" ** ", " ^ ")
    columns = transforms.columns_read(tree)
    if not columns:
        raise FormulaError(f"{name!r} reads no column of the data.")
    return Variable(name, tree, columns)


def _is_name(token: str) -> bool:
    return bool(re.fullmatch(rf"`[^`]+`|{syntax.NAME}", token))


def _group_columns(tokens: list[str]) -> tuple[str, ...]:
    parts = split(tokens, ":")
    if not all(len(part) == 1 and _is_name(part[0]) for part in parts):
        raise FormulaError(
            f"{' '.join(tokens)!r} is not a grouping. Name a column, or several joined by ':'. "
            "Crossed effects are written (1 | a) + (1 | b), and nested ones (1 | a/b)."
        )
    return tuple(dict.fromkeys(part[0].strip("`") for part in parts))


def _normal_effects(tokens: list[str], used: dict[str, Variable]) -> list[EffectTerm]:
    varying, *between, grouping = split(tokens, "|")
    text = f"({' '.join(tokens)})"
    if not varying or between not in ([], [[]]):
        raise FormulaError(f"Cannot read {text}. Write (1 | g), (1 + x | g) or (1 + x || g).")
    terms = _terms(_signed(varying), used, text)
    if not terms.products and not terms.intercept:
        raise FormulaError(f"Nothing varies in {text}. Remove it.")
    nested = [_group_columns(part) for part in split(grouping, "/")]
    if len(nested) > limits.INTERACTION_ORDER:
        raise LimitError(f"Effects may be nested {limits.INTERACTION_ORDER} deep at most.")
    levels = (tuple(dict.fromkeys(sum(nested[: i + 1], ()))) for i in range(len(nested)))
    return [EffectTerm("normal", columns, ((terms, not between),)) for columns in levels]


def _by_grouping(effects: list[EffectTerm]) -> list[EffectTerm]:
    """With each grouping's brackets together, and any dp() last."""
    if [effect.kind for effect in effects].count("dp") > 1:
        raise FormulaError("A model may have only one dp() effect. Remove the others.")
    found: dict[tuple[str, frozenset[str]], EffectTerm] = {}
    for effect in sorted(effects, key=lambda effect: effect.kind == "dp"):
        key = (effect.kind, frozenset(effect.columns))
        first = found.get(key, replace(effect, varying=()))
        found[key] = replace(first, varying=first.varying + effect.varying)
        sharing = [x for x in found.values() if set(x.columns) == set(effect.columns)]
        brackets = [terms for x in sharing for terms, _ in x.varying]
        each = [frozenset(term) for terms in brackets for term in terms.products]
        intercepts = sum(terms.intercept for terms in brackets) + (effect.kind == "dp")
        if intercepts > 1 or len(set(each)) < len(each):
            name = ":".join(effect.columns)
            raise FormulaError(
                f"An effect of {name} is repeated. Remove one, or write (0 + x | {name}) for a "
                "slope without an intercept."
            )
    return list(found.values())


def _placeholders(tokens: list[str], others: list[str]) -> tuple[list[str], list[Variable]]:
    """The tokens with the i-th distinct variable replaced by v<i>, and those variables."""
    variables: list[Variable] = []
    positions: dict[str, int] = {}

    def placeholder(variable: Variable) -> str:
        if positions.setdefault(variable.name, len(variables)) == len(variables):
            variables.append(variable)
        return f"v{positions[variable.name]}"

    skeleton: list[str] = []
    start = 0
    while start < len(tokens):
        token, end = tokens[start], start
        after_power = skeleton[-1:] in (["^"], ["**"])
        if after_power and re.fullmatch("[1-9]", token):
            if skeleton[-2].startswith("v"):
                name = variables[int(skeleton[-2][1:])].name
                raise FormulaError(f"For a power of {name}, write I({name}^{token}).")
            skeleton.append(token)
        elif token in _OPERATORS or token in ("0", "1"):
            skeleton.append(token)
        elif token == "." and others:
            each = (placeholder(Variable(name, ast.Name(name), (name,))) for name in others)
            skeleton += ["(", *" + ".join(each).split(), ")"]
        elif token == "{":
            end = _closing(tokens, start)
            inside = _variable(tokens[start + 1 : end])
            skeleton.append(placeholder(inside))
        elif _is_name(token):
            if tokens[start + 1 : start + 2] == ["("]:
                end = _closing(tokens, start + 1)
            if skeleton[-1].startswith("v"):
                raise FormulaError(
                    f"An operator is missing before {token!r}. Join terms with +, and put a name "
                    "with spaces in `backticks`."
                )
            skeleton.append(placeholder(_variable(tokens[start : end + 1])))
        elif token == "|":
            raise FormulaError("An effect is added on its own, in brackets: y ~ x + (1 | group).")
        else:
            raise FormulaError(
                f"Cannot read {token!r} in the formula. Put arithmetic inside I(), and an "
                "unusual column name in `backticks`."
            )
        start = end + 1
    return skeleton, variables


def _expand(skeleton: list[str], text: str) -> tuple[list[tuple[int, ...]], bool]:
    """The terms, as positions of variables, and whether there is an intercept."""
    signs, operands = skeleton[::2], skeleton[1::2]
    plain = all(token == "1" or token.startswith("v") for token in operands)
    if plain and set(signs) <= {"+"} and len(signs) == len(operands):
        # A plain sum needs no expanding, which spares a first fit the import of formulaic.
        return [(int(token[1:]),) for token in dict.fromkeys(operands) if token != "1"], True

    from formulaic import Formula as Expansion
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    source = " ".join(skeleton).removeprefix("+ ")
    try:
        _bound_terms(DefaultFormulaParser().get_ast(source))
        expanded: Any = Expansion(source)
        factors = [[factor.expr for factor in term.factors] for term in expanded]
    except RecursionError:
        raise LimitError("The formula has too many operators to expand. Use fewer terms.") from None
    except (FormulaicError, ValueError, TypeError, AttributeError, StopIteration):
        raise FormulaError(f"Cannot read {text!r}. Check its operators and brackets.") from None
    if any(term != ["1"] and not all(f.startswith("v") for f in term) for term in factors):
        raise FormulaError(f"A number is part of a term in {text!r}. Put arithmetic inside I().")
    terms = [tuple(int(name[1:]) for name in term) for term in factors if term != ["1"]]
    if len(terms) > limits.TERMS or any(len(term) > limits.INTERACTION_ORDER for term in terms):
        raise _too_many_terms()
    return terms, ["1"] in factors


def _bound_terms(node: Any) -> int:
    """An upper bound on the terms that a node of formulaic's tree makes."""
    if not hasattr(node, "operator"):
        return 1
    sizes = [_bound_terms(argument) for argument in node.args]
    symbol = node.operator.symbol
    if symbol in ("^", "**"):
        size, limit = sizes[0] ** int(node.args[1].token), _EXPANSION_STEPS
    elif symbol in ("*", ":"):
        size, limit = sizes[0] * sizes[1] + (sum(sizes) if symbol == "*" else 0), 2 * limits.TERMS
    else:
        size, limit = sum(sizes), _EXPANSION_STEPS
    if size > limit:
        raise _too_many_terms()
    return size


def _too_many_terms() -> LimitError:
    return LimitError(
        f"The formula expands past the limit of {limits.TERMS:,} terms, each of at most "
        f"{limits.INTERACTION_ORDER} variables. Write out the interactions that you need."
    )
