"""`--prior "NAME=Normal(0, 2.5)"`. The text is parsed, and never run."""

import ast
import inspect
import re
import warnings
from collections.abc import Iterable
from typing import Any

from stanmodels.errors import PriorError, suggestion
from stanmodels.priors import MaximumEntropy, maximum_entropy
from stanmodels.priors.serial import DISTRIBUTIONS

MAX_CHARACTERS = 100_000
CONSTRUCTORS = ("from_moments", "from_interval", "from_quantiles", "jeffreys")
MAKERS = {x: y for x, y in DISTRIBUTIONS.items() if y is not MaximumEntropy}
MAKERS["maximum_entropy"] = maximum_entropy
_START = re.compile(r"=\s*(?=[\w.]+\s*\(|[-+.\d][-+.\deE]*$)")


def parse_priors(texts: Iterable[str]) -> dict[str, Any]:
    priors = {}
    for text in texts:
        name, prior = parse_prior(text)
        if name in priors:
            raise PriorError(f"--prior is given twice for {name!r}. Keep one.")
        priors[name] = prior
    return priors


def parse_prior(text: str) -> tuple[str, Any]:
    """A name may hold `=` too, so the prior starts at the first one that a whole prior follows."""
    if len(text) > MAX_CHARACTERS:
        raise PriorError(f"A --prior may have up to {MAX_CHARACTERS:,} characters.")
    text = text.strip()
    for start in list(_START.finditer(text))[:20]:
        name, tree = text[: start.start()].strip(), _parsed(text[start.end() :])
        if name and isinstance(tree, ast.Call):
            return name, _distribution(tree, text)
        if name and isinstance(tree, ast.Constant | ast.UnaryOp):
            return name, _numbers(tree, text)
    raise PriorError(
        f'Cannot read the prior {text!r}. Write it in quotes, as "coefficients=Normal(0, 2.5)", '
        'or as "sigma=1" to fix a parameter.'
    )


def _parsed(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _distribution(call: ast.Call, text: str) -> Any:
    path: list[str] = []
    node = call.func
    while isinstance(node, ast.Attribute):
        path, node = [node.attr, *path], node.value
    path = [getattr(node, "id", "?"), *path]
    name, *rest = path[1:] if path[0] == "stm" and path[1:] else path
    if name not in MAKERS:
        raise PriorError(f"There is no distribution {name!r}. {suggestion(name, MAKERS)}")
    make, method = MAKERS[name], ".".join(rest)
    if method:
        known = [x for x in CONSTRUCTORS if hasattr(make, x)]
        if method not in known:
            raise PriorError(f"{name} has no {method!r}. {suggestion(method, known)}")
        make = getattr(make, method)
    arguments = [
        [_distribution(x, text) if isinstance(x, ast.Call) else None for x in argument.elts]
        if name == "Mixture" and not place and isinstance(argument, ast.List)
        else _numbers(argument, text)
        for place, argument in enumerate(call.args)
    ]
    keywords = {str(keyword.arg): _numbers(keyword.value, text) for keyword in call.keywords}
    try:
        if len(keywords) < len(call.keywords):
            raise TypeError("an argument is repeated")
        return make(*arguments, **keywords)
    except (TypeError, ValueError, ArithmeticError) as error:
        form = f"{'.'.join([name, *rest])}({', '.join(inspect.signature(make).parameters)})"
        raise PriorError(f"The prior {text!r} does not have the form {form}.") from error


def _numbers(node: ast.expr | None, text: str) -> Any:
    match node:
        case ast.Constant(int() | float() as value) if abs(value) < 1e300:
            if not isinstance(value, bool):
                return float(value)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant() as size):
            return _numbers(size, text) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.List(items) | ast.Tuple(items):
            return [_numbers(item, text) for item in items]
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return {_numbers(k, text): _numbers(v, text) for k, v in zip(keys, values, strict=True)}
    raise PriorError(f"The prior {text!r} may hold only plain, finite numbers and lists of them.")
