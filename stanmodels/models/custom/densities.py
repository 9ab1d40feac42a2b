"""What a program's text says about its priors and its outcome, and whether it has evidence."""

import re
from dataclasses import dataclass

from stanmodels.engine import source
from stanmodels.engine.source import NAME
from stanmodels.models.custom.program_text import ProgramText

DROPS_CONSTANTS = re.compile(r"~|_lup[dm]f\b")
DISCRETE = re.compile(
    r"bernoulli|binomial|categorical|discrete_range|hypergeometric|multinomial|ordered_|poisson"
)
ON_THE_REAL_LINE = ("normal", "std_normal", "student_t", "cauchy", "logistic", "double_exponential")
NORMALISES = re.compile(r"_lc?cdf|\blog2\s*\(|\blog\s*\(\s*(2|0?\.5)|lgamma|\bPhi")
MAX_LINES_NAMED = 20


@dataclass(frozen=True)
class Density:
    """A density of a variable, or of some of its elements."""

    variable: str
    variate: str  # as written, such as "beta[1]"
    distribution: str
    arguments: str
    is_mass: bool


def densities(text: ProgramText) -> list[Density]:
    """Those that the model's own blocks state."""
    code, found = _evaluated(text), []
    variate = rf"(?:to_(?:vector|array_1d)\s*\(\s*)?(({NAME})(?:\s*\[[^|~;]*?\])*)\s*\)??"
    for call in re.finditer(rf"({NAME})_lu?p([dm])f\s*(\()\s*{variate}\s*[|)]", code):
        arguments = code[call.end() : source.closing(code, call.start(3))].lstrip("| ")
        found.append((call.start(), Density(call[5], call[4], call[1], arguments, call[2] == "m")))
    for call in re.finditer(rf"(?:(?<=[;{{}})])|^)\s*{variate}\s*~\s*({NAME})\s*\(", code):
        arguments = code[call.end() : source.closing(code, call.end() - 1)]
        is_mass = bool(DISCRETE.search(call[3]))
        found.append((call.start(), Density(call[2], call[1], call[3], arguments, is_mass)))
    return [density for _, density in sorted(found, key=lambda pair: pair[0])]


def why_no_evidence(text: ProgramText) -> str:
    """The end of a sentence that begins "This fit"."""
    lines = [n for n, line in enumerate(text.bare.split("\n"), 1) if DROPS_CONSTANTS.search(line)]
    if lines:
        named = [text.quote(line) for line in lines[:MAX_LINES_NAMED]]
        return (
            "has lines that drop constants, which makes a marginal likelihood wrong. Write each as "
            "`target += ..._lpdf(...)` or `_lpmf`, and sample again.\n  " + "\n  ".join(named)
        )
    if flat := without_priors(text):
        return (
            f"has no prior on {', '.join(map(repr, flat))}, so its marginal likelihood is not "
            "defined. Give each parameter a proper prior, even a uniform one, and sample again."
        )
    if any(one.type == "unit_vector" for one in text.declarations("parameters")):
        return "has a unit_vector, whose draws lack the length that Stan samples. Use an angle."
    if re.search(r"_rng\b", text.block("transformed data")):
        return "has random transformed data, and so another model in each run. Pass them as data."
    return ""


def without_priors(text: ProgramText) -> list[str]:
    """Parameters that reach `target` only as arguments of Stan's densities of something else. One
    between 0 and 1 is left out, since it is then uniform."""
    own = set(re.findall(rf"({NAME})_lp[dm]f\s*\(", text.block("functions")))
    code = _evaluated(text)
    for call in list(re.finditer(rf"({NAME})_(?:lu?p[dm]f|lc?cdf)\s*\(", code)):
        bar, end = code.find("|", call.end()), source.closing(code, call.end() - 1)
        if call[1] not in own and 0 <= bar < end:
            code = code[:bar] + " " * (end - bar) + code[end:]
    reached, flows = set[str](), []
    for statement in re.split(r"[;{}]", code):
        names = set(re.findall(NAME, statement.split("~")[0]))
        if re.search(r"\b(target|jacobian)\s*\+=|~|_(lp|jacobian)\s*\(", statement):
            reached |= names
        elif assigned := re.search(
            rf"({NAME})[\s.\d]*(?:\[[^=]*\])?\s*[-+*/.]*=(?!=)(?![^<]*>\s*[\[\w])", statement
        ):
            flows.append((assigned[1], names))
    for _ in flows:
        reached = reached.union(*(names for name, names in flows if name in reached))
    return [
        one.name
        for one in text.declarations("parameters")
        if one.name not in reached and one.bounds != {"lower": "0", "upper": "1"}
    ]


def unnormalised(text: ProgramText) -> list[str]:
    """Bounded or ordered parameters whose priors are on the real line, where the program shows no
    sign of allowing for that."""
    if NORMALISES.search(_evaluated(text)):
        return []
    confined = {x.name for x in text.declarations("parameters") if x.bounds or "ordered" in x.type}
    found = (x.variable for x in densities(text) if x.distribution in ON_THE_REAL_LINE)
    return [name for name in dict.fromkeys(found) if name in confined]


def _evaluated(text: ProgramText) -> str:
    return f"{text.block('transformed parameters')};{text.block('model')}"
