"""The words around a table: what its entries are, and the models and priors behind them."""

import re
from collections.abc import Mapping

from stanmodels.analysis.description import prior_table
from stanmodels.effects import DirichletEffects
from stanmodels.model import Model
from stanmodels.posterior import Posterior

MOST_PRIORS_LISTED = 12


def status(model: Model) -> tuple[str, ...]:
    """What the draws are, if not a posterior."""
    if model.prior_only:
        return ("prior only",)
    return ("pseudo-posterior",) * (model.design.weight_kind == "survey")


def warnings(posteriors: Mapping[str, Posterior]) -> list[str]:
    return [
        f"{name}: " * (len(posteriors) > 1) + str(posterior.verdict)
        for name, posterior in posteriors.items()
        if not posterior.verdict.converged
    ]


def entries(kind: str, probability: float) -> str:
    level = f"{100 * probability:g}%"
    return {
        "quantiles": "Entries are posterior quantiles.",
        "sd": "Entries are posterior means, with standard deviations in parentheses.",
        "interval": f"Entries are posterior means, with {level} credible intervals in brackets.",
        "hpd": f"Entries are posterior means, with {level} HPD intervals in brackets.",
    }[kind]


def about(posteriors: Mapping[str, Posterior], models: Mapping[str, Model]) -> list[str]:
    topics = {"Model": _model, "Reference categories": _references}
    notes = []
    for topic, describe in topics.items():
        notes += by_model(topic, {name: describe(m) for name, m in models.items()}, len(models))
    notes.append(_priors(models))
    cautions = {
        name: " ".join(dict.fromkeys(x for part in p.each for x in part.model.notices))
        for name, p in posteriors.items()
    }
    return notes + by_model("Caution", cautions, len(models))


def by_model(topic: str, texts: Mapping[str, str], total: int) -> list[str]:
    """One note for each distinct text, naming its models unless it holds for all."""
    sharing: dict[str, list[str]] = {}
    for name, text in texts.items():
        if text:
            sharing.setdefault(text, []).append(name)
    return [
        f"{topic}: {text}" if len(names) == total else f"{topic} for {', '.join(names)}: {text}"
        for text, names in sharing.items()
    ]


def cause(error: Exception) -> str:
    """An error's first sentence. The rest is advice, which has no place in a manuscript."""
    first = re.split(r"(?<=\.) (?=[A-Z])", str(error), maxsplit=1)[0]
    return first[:1].lower() + first[1:] if re.match(r"(A|An|The|This|These) ", first) else first


def _model(model: Model) -> str:
    design, family = model.design, model.family
    title = family.title if family.name == "poisson" else family.title.lower()
    text = f"{title} of {design.label(design.outcome.name)}"
    if design.outcome.kind == "binary":
        text += " ({1} against {0})".format(*design.outcome.categories)
    if isinstance(model.effects, DirichletEffects):
        text += " with Dirichlet-process (DP) effects"
        text += ", on the scale of the model without them" * model.effects.rescaled
    elif design.effects:
        text += " with normal group effects"
    if design.weight_kind == "survey":
        text += "; a survey-weighted pseudo-posterior"
    elif design.weight_kind == "frequency":
        text += "; N counts frequency weights"
    return text + "; drawn from the prior only, without the data" * model.prior_only + "."


def _references(model: Model) -> str:
    design, found = model.design, []
    for name, coding in design.codings.items():
        levels = coding.levels.names if coding.levels else ()
        contrasted = any(f"{name}[T." in column for column in design.columns)
        if contrasted and levels != ("False", "True"):
            stem = re.sub(r"^(?:C|factor|as\.factor)\(([^,()]+)(?:,.*)?\)$", r"\1", name)
            found.append(f"{levels[coding.reference]} ({design.label(stem)})")
    return "; ".join(found) + "." * bool(found)


def _priors(models: Mapping[str, Model]) -> str:
    """Each statement once, with its models unless it holds for all."""
    users: dict[str, list[str]] = {}
    for name, model in models.items():
        for statement in _prior_statements(model):
            users.setdefault(statement, []).append(name)
    parts = [x + f" in {', '.join(y)}" * (len(y) < len(models)) for x, y in users.items()]
    return f"Priors: {'; '.join(parts)}."


def _prior_statements(model: Model) -> list[str]:
    design = model.design
    sharing: dict[str, list[str]] = {}
    for name, prior, on, default in prior_table(model).itertuples():
        if default and name in design.columns:
            prior, on = "normal with mean 0, scaled to the predictors", ""
        text = ", ".join(filter(None, [prior, on])) + " (default)" * default
        sharing.setdefault(text, []).append(name)
    parts = [f"{_collective(model, names)} {text}" for text, names in sharing.items()]
    if len(parts) > MOST_PRIORS_LISTED:
        parts[MOST_PRIORS_LISTED:] = [f"and {len(parts) - MOST_PRIORS_LISTED} more"]
    return parts


def _collective(model: Model, names: list[str]) -> str:
    design, words = model.design, []
    for word, members in (("coefficients", design.columns), ("thresholds", model.threshold_names)):
        inside = [name for name in names if name in members]
        shared = word == "coefficients" and len(inside) > 1
        rest = shared and not any(name in model.given_priors for name in inside)
        rest = rest and all(x in inside or x in model.given_priors for x in members)
        if inside and (len(inside) == len(members) or rest):
            words.append(word if len(inside) == len(members) else f"other {word}")
            names = [name for name in names if name not in inside]
    return ", ".join([*map(design.label, names), *words])
