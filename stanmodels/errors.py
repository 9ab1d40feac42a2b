"""Everything that a user can get wrong raises one of these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches


@dataclass(frozen=True)
class Option:
    """An argument that a message names, with any value to give it. It prints as Python has it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


class StanModelsError(Exception):
    """Base class. The message names the column, value or prior, and says what to do.

    It is given in pieces, of text and `Option`s, so that the command line can spell those its way.
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    @property
    def options(self) -> tuple[str, ...]:
        """The names of the arguments that the message mentions."""
        return tuple(dict.fromkeys(x.name for x in self.args if isinstance(x, Option)))


class DataError(StanModelsError):
    """A file, column or value cannot be used as it stands."""


class FormulaError(StanModelsError):
    """A formula or expression cannot be read, or calls what it may not."""


class LimitError(StanModelsError):
    """Input is past a documented limit."""


class PriorError(StanModelsError):
    """A prior is malformed, misnamed or unsuited to its parameter."""


class ModelError(StanModelsError):
    """An option is invalid, or the model does not support what was asked of it."""


class EngineError(StanModelsError):
    """Stan could not be installed, compiled or run."""


class EvidenceError(StanModelsError):
    """A marginal likelihood or a comparison would not be trustworthy."""


class StorageError(StanModelsError):
    """A file cannot be written, or a saved fit cannot be read."""


def suggestion(
    word: object, known: Iterable[object], synonyms: Mapping[str, str] | None = None
) -> str:
    """A sentence to append to a message: the closest known name, or else the choices.

    With `synonyms`, which lists each name's others, the names are terms of the trade. One letter
    then makes another term, as in logit and ologit or log and lag, so it guesses only at slips.
    """
    names, folded = {str(name).casefold(): str(name) for name in known}, str(word).casefold()
    others = {other: name for name, own in (synonyms or {}).items() for other in own.split()}
    close = get_close_matches(folded, names, n=1)
    if synonyms is not None:
        close = [x for x in get_close_matches(folded, names | others, n=1) if _is_slip(folded, x)]
    if close:
        return f"Did you mean {(others | names)[close[0]]!r}?"
    listed = ", ".join(repr(name) for name in list(names.values())[:20])
    return f"The choices are {listed}{', ...' if len(names) > 20 else '.'}" if names else ""


def _is_slip(word: str, name: str) -> bool:
    if sorted(word) == sorted(name):
        return True
    is_extension = word.endswith(name) or name.endswith(word)
    return len(word) > 4 and not is_extension and SequenceMatcher(None, word, name).ratio() > 0.82
