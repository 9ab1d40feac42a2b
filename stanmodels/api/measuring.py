"""`stm.ideal_points`, `stm.blocs`, `stm.wordfish` and `stm.topics`."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from stanmodels.api.arguments import Sampling, bundled_or_given, sampling_options
from stanmodels.api.measurement_fits import BlocsFit, IdealPointsFit, TopicsFit, WordfishFit
from stanmodels.errors import LimitError, ModelError, Option, PriorError, suggestion
from stanmodels.inference.sampling import sample_posterior
from stanmodels.models.measurement import blocs as bloc_model
from stanmodels.models.measurement import topics as topic_model
from stanmodels.models.measurement.ballots import read_ballots, without_uninformative
from stanmodels.models.measurement.grid import MAX_CELLS
from stanmodels.models.measurement.ideal_points import ITEM_SD, IdealPoints
from stanmodels.models.measurement.roster import Layout
from stanmodels.models.measurement.vote_codes import Coding
from stanmodels.models.measurement.word_counts import read_counts
from stanmodels.models.measurement.wordfish import FAMILIES, Wordfish
from stanmodels.priors import Normal

MAX_DIMENSIONS = 4
MAX_TOPIC_CELLS = 50_000_000


def ideal_points(
    votes: Any,
    dimensions: int = 1,
    *,
    positive: Any = None,
    party: Any = None,
    predictors: Any = None,
    members: Any = None,
    long: Sequence[str] | None = None,
    names: str | None = None,
    ignore: Sequence[str] = (),
    order: Sequence[Any] | None = None,
    missing: Any = None,
    min_votes: int | None = None,
    priors: Mapping[str, Normal] | None = None,
    **sampling: Unpack[Sampling],
) -> IdealPointsFit:
    """Positions of legislators or respondents, from their votes or ordinal answers.

    votes: a frame or file with a row for each member and a column for each item; a long one;
        Voteview's file of votes; or an R file with one of pscl's rollcall objects.
    positive: a member's name, a party, a list of those or a boolean Series. Their mean position
        is above zero.
    party: a column or a Series. By default, any column of that name.
    predictors: of the positions: a frame under the members' names, or a list of columns.
    members: a frame or file that describes the members, such as Voteview's.
    long: the columns with the member, the item and the vote, where there is a row for each vote.
    names: the column with the members' names. ignore: columns that are no items.
    order: the answers from lowest to highest, such as ["Against", "For"].
    missing: the codes that mean no answer, for all columns or by column.
    min_votes: members with fewer are dropped. By default a tenth of the items, and at most 20.
    priors: maps "discrimination" or "difficulty" to a Normal about 0.
    The sampling arguments are those of `fit`, with 750 draws for each chain.
    """
    options = sampling_options(sampling, draws=750)
    layout = Layout(names, party, [*([ignore] if isinstance(ignore, str) else ignore)])
    if isinstance(predictors, str | list | tuple) and members is None and long is None:
        listed = [predictors] if isinstance(predictors, str) else predictors
        layout = Layout(names, party, [*layout.ignore, *listed])
    coding = Coding(True, order, missing)
    grid, about = read_ballots(bundled_or_given(votes), layout, coding, long, members)
    least = int(np.clip(len(grid.columns) // 10, 1, 20)) if min_votes is None else min_votes
    grid = without_uninformative(grid, _whole("min_votes", least, 1, len(grid.columns)))
    most = min(MAX_DIMENSIONS, grid.size - 2, len(grid.columns) - 1)
    sds = _by_name(priors, dict.fromkeys(["discrimination", "difficulty"], Normal(0, ITEM_SD)))
    if not all(type(prior) is Normal and prior.mean == 0 for prior in sds):
        raise PriorError("An item's parameter takes a Normal about 0, such as stm.Normal(0, 5).")
    dimensions = _whole("dimensions", dimensions, 1, most)
    model = IdealPoints(grid, dimensions, [], "", [], float(sds[0].sd), float(sds[1].sd))
    if predictors is not None:
        model = model.with_predictors(predictors, about)
    return IdealPointsFit(sample_posterior(model.oriented_by(positive), options))


def blocs(
    votes: Any,
    number: int | Iterable[int] = range(1, 11),
    *,
    members: Any = None,
    long: Sequence[str] | None = None,
    names: str | None = None,
    ignore: Sequence[str] = (),
    missing: Any = None,
    priors: Mapping[str, float] | None = None,
    **sampling: Unpack[Sampling],
) -> BlocsFit:
    """Latent classes of members, from their votes or categorical answers.

    number: of blocs; or several, which are equally probable beforehand.
    priors: maps "shares" or "profiles" to the concentration of its Dirichlet prior.
    The other arguments are those of `ideal_points`, with 1,000 draws for each chain.
    """
    options = sampling_options(sampling)
    listed = number if isinstance(number, Iterable) else [number]
    numbers = sorted({_whole("number", x, 1, bloc_model.MAX_NUMBER) for x in listed})
    if not numbers:
        raise ModelError(Option("number"), " is empty. Give one, or a range such as range(1, 11).")
    layout, coding = Layout(names, None, ignore), Coding(False, None, missing)
    grid = read_ballots(bundled_or_given(votes), layout, coding, long, members)[0]
    grid = without_uninformative(grid, 0, keeps_unanimous=True)
    shares, profiles = _concentrations(priors, {"shares": 1.0, "profiles": 1.0})
    model = bloc_model.Blocs(grid, numbers[-1], shares, profiles, numbers)
    return BlocsFit(sample_posterior(model, options))


def wordfish(
    counts: Any,
    words: Sequence[str] | None = None,
    *,
    documents: Sequence[Any] | None = None,
    positive: Any = None,
    party: Any = None,
    family: str = "negative_binomial",
    names: str | None = None,
    ignore: Sequence[str] = (),
    **sampling: Unpack[Sampling],
) -> WordfishFit:
    """Positions of documents, from the counts of their words.

    counts: a frame or file with a row for each document and a column for each word, or a matrix.
    words, documents: the names of a matrix's columns and rows.
    family: "negative_binomial" or "poisson".
    The other arguments are those of `ideal_points`.
    """
    options = sampling_options(sampling, draws=750)
    if not isinstance(family, str) or family not in FAMILIES:
        raise ModelError(f"Wordfish has no family {family!r}. {suggestion(family, FAMILIES)}")
    layout = Layout(names, party, ignore)
    grid = read_counts(bundled_or_given(counts), layout, words, documents, MAX_CELLS)
    model = Wordfish(grid, 1, [], "", [], family).oriented_by(positive)
    return WordfishFit(sample_posterior(model, options))


def topics(
    counts: Any,
    number: int,
    *,
    words: Sequence[str] | None = None,
    documents: Sequence[Any] | None = None,
    names: str | None = None,
    ignore: Sequence[str] = (),
    priors: Mapping[str, float] | None = None,
    **sampling: Unpack[Sampling],
) -> TopicsFit:
    """A topic model: latent Dirichlet allocation.

    number: of topics.
    priors: maps "shares" or "words" to the concentration of its Dirichlet prior.
    The other arguments are those of `wordfish`, with 250 draws for each of two or more chains.
    """
    options = sampling_options(sampling, draws=250)
    _whole("chains", options.chains, 2, 1000)
    number = _whole("number", number, 2, topic_model.MAX_NUMBER)
    layout = Layout(names, None, ignore)
    grid = read_counts(bundled_or_given(counts), layout, words, documents, MAX_TOPIC_CELLS)
    defaults = {"shares": topic_model.SHARES, "words": topic_model.WORDS}
    shares, of_words = _concentrations(priors, defaults)
    return TopicsFit(sample_posterior(topic_model.Topics(grid, number, shares, of_words), options))


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        kind = LimitError if isinstance(value, Integral) and int(value) > most else ModelError
        raise kind(Option(name), f" is a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def _by_name(priors: Mapping[str, Any] | None, defaults: dict[str, Any]) -> list[Any]:
    if priors is not None and not isinstance(priors, Mapping):
        raise PriorError(Option("priors"), f" maps {' or '.join(defaults)} to a prior.")
    for name in priors or ():
        if name not in defaults:
            raise PriorError(f"There is no prior on {name!r}. {suggestion(name, defaults)}")
    return list((defaults | dict(priors or {})).values())


def _concentrations(priors: Mapping[str, Any] | None, defaults: dict[str, float]) -> list[float]:
    values = _by_name(priors, defaults)
    if not all(isinstance(x, Real) and 0.01 <= float(x) <= 1000 for x in values):
        raise PriorError("A Dirichlet prior's concentration is a number from 0.01 to 1,000.")
    return list(map(float, values))
