"""What each command does. Each returns its exit status."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from stanmodels.cli import outputs
from stanmodels.errors import DataError, ModelError

SAMPLING = ("seed", "chains", "draws", "engine", "method", "warmup", "thin", "adapt_delta", "cores")
COLUMNS = ("trials", "frequency_weights", "survey_weights", "clusters", "strata", "choice_set")
MEASURING = (
    *("names", "ignore", "positive", "party", "long", "members", "missing", "dimensions"),
    *("predictors", "order", "min_votes", "number", "family"),
)


def fit(options: Namespace) -> int:
    from stanmodels.api import fitting
    from stanmodels.cli.prior_syntax import parse_priors
    from stanmodels.models.regression.families import family_named

    sources = [options.data, *options.imputation]
    outputs.check(options, sources)
    family_named(options.family)
    priors, missing = parse_priors(options.prior), _missing(options.missing)
    frames = [_data(source, options) for source in sources]
    result = fitting.fit(
        options.formula,
        frames if options.imputation else frames[0],
        options.family,
        priors=priors,
        missing=missing,
        labels=dict(options.label),
        submodels=dict(options.submodel),
        **_stated(options, "order", "reference", "prior_only", *COLUMNS, *SAMPLING),
    )
    return outputs.deliver(result, options)


def fit_stan(options: Namespace) -> int:
    from stanmodels.api import program_fit

    outputs.check(options, [path for path in (options.program, options.data) if path])
    result = program_fit.fit_stan(
        Path(options.program),
        options.data,
        labels=dict(options.label),
        **_stated(options, *SAMPLING),
    )
    return outputs.deliver(result, options)


def _measure(options: Namespace) -> int:
    from stanmodels.api import measuring
    from stanmodels.io.reading import File

    given = _stated(options, *(name for name in (*MEASURING, *SAMPLING) if name in options))
    outputs.check(options, [path for path in (options.data, given.get("members")) if path])
    if "missing" in given:
        given["missing"] = _missing(given["missing"])
    if len(given.get("positive", ())) == 1:
        (given["positive"],) = given["positive"]
    data = _data(options.data, options)
    data = data.read(missing=given.get("missing")) if isinstance(data, File) else data
    function = getattr(measuring, options.command.replace("-", "_"))
    return outputs.deliver(function(data, **given), options)


ideal_points = blocs = wordfish = topics = _measure


def show(options: Namespace) -> int:
    from stanmodels.api.publishing import load

    outputs.check(options, [options.file])
    return outputs.deliver(load(options.file), options)


def install_cmdstan(options: Namespace) -> int:
    from stanmodels import engine

    print(f"CmdStan is in {engine.install_cmdstan(progress=sys.stderr.isatty())}")
    return 0


def exercises(options: Namespace) -> int:
    from stanmodels.course import copy_exercises

    for file in copy_exercises(Path(options.folder).expanduser(), solutions=options.solutions):
        print(file)
    return 0


def _stated(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _missing(given: list[tuple[str | None, list[str]]]) -> Any:
    by_column: dict[str | None, list[str]] = {}
    for column, codes in given:
        by_column.setdefault(column, []).extend(codes)
    if None in by_column and len(by_column) > 1:
        raise ModelError("Give --missing either for all columns or column by column, not both.")
    return by_column.get(None, by_column) or None


def _data(source: str, options: Namespace) -> Any:
    from stanmodels import datasets
    from stanmodels.io.reading import File

    if not os.path.isfile(source) and source in datasets.names():
        return datasets.load(source)
    if source.isalnum() and not os.path.exists(source):
        bundled = ", ".join(datasets.names())
        raise DataError(f"There is no file {source!r}, and the bundled data sets are: {bundled}.")
    return File(source, options.sheet, options.encoding, options.decimal)
