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

    Args:
        votes: A frame or file with a row for each member and a column for each item. It may also be
            a long table, Voteview's file of votes, or an R file with one of pscl's rollcall
            objects.
        dimensions: The number of dimensions, up to 4.
        positive: A member's name, a party, a list of those or a boolean Series. Their mean position
            is above zero.
        party: A column or a Series with each member's party. By default it is any column of that
            name.
        predictors: Those of the positions, as a frame under the members' names or a list of
            columns.
        members: A frame or file that describes the members, such as Voteview's.
        long: The columns with the member, the item and the vote, where there is a row for each
            vote.
        names: The column with the rows' names. By default it is the index.
        ignore: Columns that are to be left out.
        order: The answers from lowest to highest, such as ["Against", "For"].
        missing: The codes or labels that mean no answer, as one list or by column.
        min_votes: Members with fewer are dropped. By default it is a tenth of the items, and at
            most 20.
        priors: Maps "discrimination" or "difficulty" to a Normal about 0.
        **sampling: The arguments of `fit` from `chains` to `progress`. Each chain has 750 draws by
            default.

    Examples:
        ```python
        house = stm.datasets.load("house84").iloc[::8]
        stm.ideal_points(house, positive="republican", seed=1).positions()
        ```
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

    Args:
        votes: A frame or file with a row for each member and a column for each item.
        number: The number of blocs, or several numbers that are equally probable beforehand.
        members: A frame or file that describes the members, such as Voteview's.
        long: The columns with the member, the item and the vote, where there is a row for each
            vote.
        names: The column with the rows' names. By default it is the index.
        ignore: Columns that are to be left out.
        missing: The codes or labels that mean no answer, as one list or by column.
        priors: Maps "shares" or "profiles" to the concentration of its Dirichlet prior.
        **sampling: The arguments of `fit` from `chains` to `progress`.

    Examples:
        ```python
        stm.blocs(stm.datasets.load("house84").iloc[::8], number=2, seed=1).membership()
        ```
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

    Args:
        counts: A frame, file or matrix with a row for each document and a column for each word.
        words: The names of a matrix's columns.
        documents: The names of a matrix's rows.
        positive: A document's name, a party, a list of those or a boolean Series. Their mean
            position is above zero.
        party: A column or a Series with each document's party.
        family: "negative_binomial" or "poisson".
        names: The column with the rows' names. By default it is the index.
        ignore: Columns that are to be left out.
        **sampling: The arguments of `fit` from `chains` to `progress`. Each chain has 750 draws by
            default.

    Examples:
        ```python
        speeches = stm.datasets.load("sotu").iloc[::3, :60]
        stm.wordfish(speeches, positive=speeches.index[-1], seed=1).positions()
        ```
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

    Args:
        counts: A frame, file or matrix with a row for each document and a column for each word.
        number: The number of topics.
        words: The names of a matrix's columns.
        documents: The names of a matrix's rows.
        names: The column with the rows' names. By default it is the index.
        ignore: Columns that are to be left out.
        priors: Maps "shares" or "words" to the concentration of its Dirichlet prior.
        **sampling: The arguments of `fit` from `chains` to `progress`. It needs two or more chains,
            which have 250 draws each by default.

    Examples:
        ```python
        stm.topics(stm.datasets.load("sotu").iloc[::3, :60], 2, seed=1).words(top=5)
        ```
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
