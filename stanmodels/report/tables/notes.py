"""The words around a table: what its entries are, and the models and priors behind them."""

import re
from collections.abc import Mapping, Sequence

from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model


def warnings(posteriors: Mapping[str, Posterior[Model]]) -> list[str]:
    return [
        f"{name}: {posterior.verdict}" if len(posteriors) > 1 else str(posterior.verdict)
        for name, posterior in posteriors.items()
        if not posterior.verdict.converged
    ]


def about(models: Mapping[str, Description]) -> list[str]:
    notes = []
    for topic in dict.fromkeys(topic for model in models.values() for topic in model.topics):
        texts = {name: model.topics.get(topic, "") for name, model in models.items()}
        notes += by_model(topic, texts, len(models))
    cautions = {name: " ".join(model.cautions) for name, model in models.items()}
    return notes + _priors(models) + by_model("Caution", cautions, len(models))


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


def listed(topic: str, names: Mapping[str, Sequence[str]]) -> list[str]:
    return by_model(topic, {x: f"{', '.join(own)}." for x, own in names.items() if own}, len(names))


def cause(error: Exception) -> str:
    """An error's first sentence. The rest is advice, which has no place in a manuscript."""
    first = re.split(r"(?<=\.)\s+(?=[A-Z])", str(error), maxsplit=1)[0]
    return first[:1].lower() + first[1:] if re.match(r"(A|An|The|This|These) ", first) else first


def _priors(models: Mapping[str, Description]) -> list[str]:
    """Each statement once, with its models unless it holds for all."""
    users: dict[str, list[str]] = {}
    for name, model in models.items():
        for statement in model.prior_statements:
            users.setdefault(statement, []).append(name)
    parts = [x if len(y) == len(models) else f"{x} in {', '.join(y)}" for x, y in users.items()]
    return [f"Priors: {'; '.join(parts)}."] if parts else []
