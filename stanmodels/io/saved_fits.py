"""Saved fits: one netCDF file, whose format docs/saved-fits.md sets out."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace

import numpy as np

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Arrays, Model, Record
from stanmodels.core.verdict import Verdict
from stanmodels.errors import StanModelsError, StorageError
from stanmodels.io import container
from stanmodels.io.container import under
from stanmodels.io.file_kinds import SAVED_FIT
from stanmodels.io.migration import from_format_1
from stanmodels.io.writing import AnyPath, check_writable, write_atomically

OPTIONS = ("seed", "chains", "draws", "engine", "method", "warmup", "thin", "adapt_delta", "cores")

Restore = Callable[[Record, Arrays], Model]


def save(posterior: Posterior[Model], path: AnyPath) -> None:
    check_writable(path, SAVED_FIT)
    record: Record = _run(posterior) | {"imputed": bool(posterior.imputations), "fits": []}
    arrays: Arrays = {}
    for number, part in enumerate(posterior.each, 1):
        model, data = part.model.to_record()
        verdict = part.saved_verdict and asdict(part.saved_verdict)
        described = {"kind": part.model.kind, "model": model, "verdict": verdict}
        record["fits"].append(_run(part) | described)
        groups = {"draws": part.draws.arrays, "statistics": part.statistics, "data": data}
        for group, members in groups.items():
            arrays |= {f"fit_{number}/{group}/{name}": x for name, x in members.items()}
    write_atomically(path, container.pack(posterior, record, arrays), SAVED_FIT)


def load(path: AnyPath, kinds: Mapping[str, Restore]) -> Posterior[Model]:
    version, record, arrays = container.unpack(path)
    try:
        parts = []
        for number, described in enumerate(record["fits"], 1):
            own = under(f"fit_{number}", arrays)
            if version == 1:
                described, own = from_format_1(described, own)
            parts.append(_fit(described, own, kinds))
        if not record["imputed"]:
            return parts[0]
        return _with_run(Posterior.pooled(parts, parts[0].options), record)
    except (StanModelsError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise StorageError(
            f"{os.fspath(path)} does not describe a whole fit ({type(error).__name__}: {error}). "
            "Get another copy, or fit the model again."
        ) from error


def _fit(record: Record, arrays: Arrays, kinds: Mapping[str, Restore]) -> Posterior[Model]:
    model = kinds[record["kind"]](record["model"], under("data", arrays))
    verdict = record["verdict"]
    posterior = Posterior(
        model,
        Draws(under("draws", arrays)),
        _options(record),
        under("statistics", arrays),
        saved_verdict=verdict and Verdict(**verdict | {"problems": tuple(verdict["problems"])}),
    )
    if any(len(values) != len(posterior.draws) for values in posterior.rows.values()):
        raise ValueError("its variables have unequal numbers of draws")
    return _with_run(posterior, record)


def _run(posterior: Posterior[Model]) -> Record:
    """How the draws were made."""
    return {
        "options": {name: np.asarray(getattr(posterior.options, name)).item() for name in OPTIONS},
        "strategy": posterior.strategy,
        "problems": posterior.problems,
        "versions": posterior.versions,
    }


def _options(record: Record) -> Options:
    return Options(**{name: record["options"][name] for name in OPTIONS})


def _with_run(posterior: Posterior[Model], record: Record) -> Posterior[Model]:
    return replace(
        posterior,
        options=_options(record),
        strategy=record["strategy"],
        problems=tuple(record["problems"]),
        versions=record["versions"],
    )
