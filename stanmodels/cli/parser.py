"""The commands and their options."""

import argparse
import csv
import re
from collections.abc import Callable, Sequence
from typing import Any

from stanmodels.resources import shipped

# By their Stan files, since importing the families would slow the help down.
FAMILIES = sorted(
    path.stem for path in (shipped("stan") / "regression" / "families").glob("*.stan")
)
MISSING = "codes that mean missing, in one column or all; COLUMN= alone says that none does"
EXAMPLE = 'example: stanmodels fit anes96 "PID ~ selfLR + age" --family ordered_logit --seed 1'


MEASUREMENTS = {
    "ideal-points": "positions from votes or ordinal answers",
    "blocs": "latent classes from votes or answers",
    "wordfish": "positions from word counts",
    "topics": "topics from word counts",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"stanmodels {version('stanmodels')}")
        parser.exit()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "stanmodels", description="Bayesian models for political science.", epilog=EXAMPLE
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    add = parser.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser
    usage = "%(prog)s DATA FORMULA --family FAMILY [options]"
    fit = add("fit", help="fit a model", usage=usage, epilog=EXAMPLE, allow_abbrev=False)
    _fit_options(fit)
    own = add("fit-stan", help="fit your own Stan program", allow_abbrev=False)
    own.add_argument("program", metavar="PROGRAM.stan")
    own.add_argument("data", metavar="DATA.json", nargs="?", help="in CmdStan's JSON format")
    label = "a label to show for a row of the summary"
    own.add_argument(
        "--label", action="append", default=[], type=_label, metavar="ROW=TEXT", help=label
    )
    for command in (fit, own, *(_measurement(add, name) for name in MEASUREMENTS)):
        _sampling_options(command)
        _output_options(command)
    show = add("show", help="print a saved fit", allow_abbrev=False)
    show.add_argument("file", metavar="FIT.nc")
    _output_options(show)
    add("install-cmdstan", help="install CmdStan and a compiler into your cache")
    exercises = add("exercises", help="copy the course's exercises into a folder")
    exercises.add_argument("folder", metavar="DIR")
    exercises.add_argument("--solutions", action="store_true", help="with their solutions")
    options = parser.parse_args(_with_negative_codes(arguments))
    if getattr(options, "no_data", False) and options.save is None:
        parser.error("--no-data goes with --save FILE")
    return options


def listed(text: str) -> list[str]:
    """Values between commas. One that holds a comma goes in double quotes."""
    try:
        values = next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no list with commas ({error})") from None
    return [value.strip() for value in values if value.strip()]


def _codes(text: str) -> tuple[str | None, list[str]]:
    column, equals, codes = text.partition("=")
    return (column.strip(), listed(codes)) if equals else (None, listed(text))


def _label(text: str) -> tuple[str, str]:
    column, equals, label = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'write it as "age=Age in years", not {text!r}')
    return column.strip(), label.strip()


def _submodel(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(?s)\s*(\w+)\s*(?:=\s*~?|~)(.+)", text)):
        raise argparse.ArgumentTypeError(f'write it as "zero ~ age", not {text!r}')
    return found[1], f"~ {found[2].strip()}"


def _with_negative_codes(arguments: Sequence[str]) -> list[str]:
    """argparse would take the -9,8 of `--missing -9,8` for an option."""
    joined: list[str] = []
    for argument in arguments:
        if (
            joined
            and joined[-1] in ("--order", "--missing", "--reference")
            and not argument.startswith("--")
        ):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _fit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a data file, or anes96")
    parser.add_argument("formula", metavar="FORMULA", help='in quotes: "y ~ x + (1 | group)"')
    repeated: dict[str, Any] = {"action": "append", "default": []}

    add = parser.add_argument_group("model").add_argument
    add("--family", required=True, help=", ".join(FAMILIES))
    example = '"coefficients=Normal(0, 2.5)"; repeat for others'
    add("--prior", **repeated, metavar="NAME=PRIOR", help=f"such as {example}")
    add("--prior-only", action="store_true", help="leave out the likelihood")
    add("--trials", metavar="COLUMN", help="for the binomial families")
    add("--reference", metavar="CATEGORY", help="for the multinomial families")
    add("--choice-set", type=listed, metavar="COLUMN[,COLUMN]", help="for the conditional logit")
    add("--submodel", **repeated, type=_submodel, metavar='"NAME ~ TERMS"', help="such as zero ~ z")
    add("--frequency-weights", metavar="COLUMN", help="how many cases each row stands for")
    add("--survey-weights", metavar="COLUMN", help="sampling weights")
    add("--clusters", metavar="COLUMN", help="a survey's primary sampling units")
    add("--strata", metavar="COLUMN", help="a survey's strata")

    add = parser.add_argument_group("data").add_argument
    add("--order", type=listed, metavar="A,B,C", help="the outcome's values, lowest first")
    add("--missing", **repeated, type=_codes, metavar="[COLUMN=]A,B", help=MISSING)
    add("--label", **repeated, type=_label, metavar="COLUMN=TEXT", help="a label to show")
    add("--imputation", **repeated, metavar="FILE", help="a further imputation of DATA")
    _file_options(add)


def _numbers(text: str) -> list[int]:
    if not (found := re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", text)):
        raise argparse.ArgumentTypeError(f"write it as 3 or 1-10, not {text!r}")
    return list(range(int(found[1]), int(found[2] or found[1]) + 1))


def _measurement(add_parser: Callable[..., Any], name: str) -> Any:
    parser = add_parser(name, help=MEASUREMENTS[name], allow_abbrev=False)
    parser.add_argument("data", metavar="DATA", help="a data file, or a bundled data set")
    add, columns = parser.add_argument_group("model and data").add_argument, "COLUMN[,COLUMN]"
    add("--names", metavar="COLUMN", help="with the rows' names; by default the first of words")
    add("--ignore", type=listed, metavar=columns, help="columns that are no items or words")
    if name in ("ideal-points", "wordfish"):
        add("--positive", action="append", metavar="NAME", help="a row or party that is above zero")
        add("--party", metavar="COLUMN", help="by default, any column of that name")
    if name in ("ideal-points", "blocs"):
        add("--long", type=listed, metavar="MEMBER,ITEM,VOTE", help="with a row for each vote")
        add("--members", metavar="FILE", help="describes the members, as Voteview's does")
        add("--missing", action="append", type=_codes, metavar="[COLUMN=]A,B", help=MISSING)
    if name == "ideal-points":
        add("--dimensions", type=int, metavar="N", help="default 1")
        add("--predictors", type=listed, metavar=columns, help="of the positions")
        add("--order", type=listed, metavar="A,B,C", help="the answers, lowest first")
        add("--min-votes", type=int, metavar="N", help="members with fewer are dropped")
    elif name == "blocs":
        add("--number", type=_numbers, metavar="K[-K]", help="of blocs; default 1-10")
    elif name == "wordfish":
        add("--family", help="negative_binomial (the default) or poisson")
    else:
        add("--number", type=int, required=True, metavar="K", help="of topics")
    _file_options(add)
    return parser


def _file_options(add: Callable[..., Any]) -> None:
    add("--sheet", metavar="NAME", help="which sheet, R data frame or zipped file to read")
    add("--encoding", help="of a text file, if it is not detected")
    add("--decimal", metavar="MARK", help="the decimal mark, . or , if it is not detected")


def _sampling_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sampling").add_argument
    add("--seed", type=int, metavar="N", help="drawn and shown if not given")
    add("--chains", type=int, metavar="N", help="default 4")
    add("--draws", type=int, metavar="N", help="for each chain; 1000 for most models")
    add("--engine", help="auto (the default), cmdstan or embedded")
    add(
        "--method",
        help="auto (the default), nuts, laplace, short_hmc, urn, gibbs, metropolis, hit_and_run "
        "or hmc",
    )
    add("--warmup", type=int, metavar="N", help="chosen by the method unless given")
    add("--thin", type=int, metavar="N", help="keep every Nth draw")
    add("--adapt-delta", type=float, metavar="P", help="NUTS's target acceptance rate")
    add("--cores", type=int, metavar="N", help="how many chains run at once")


def _output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--evidence", action="store_true", help="print the log marginal likelihood")
    add("--save", metavar="FIT.nc", help="save the fit, with the data that it used")
    add("--no-data", action="store_true", help="save it without them")
    add(
        "--small-groups",
        action="store_true",
        help="keep groups that may be people, there and in the report",
    )
    add("--report", metavar="FILE.html", help="write a one-page report")
    formats = "write a table as .tex, .docx, .html, .md, .txt, .csv or .xlsx"
    add("--table", action="append", default=[], metavar="FILE", help=formats)
