"""Everything that a user can get wrong raises one of these."""

from collections.abc import Iterable
from difflib import get_close_matches


class StanModelsError(Exception):
    """Base class. The message names the column, value or prior, and says what to do."""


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


def suggestion(word: object, known: Iterable[object]) -> str:
    """A sentence to append to a message: the closest known name, or else the choices."""
    names = {str(name).casefold(): str(name) for name in known}
    close = get_close_matches(str(word).casefold(), names, n=1)
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    listed = ", ".join(repr(name) for name in list(names.values())[:20])
    return f"The choices are {listed}{', ...' if len(names) > 20 else '.'}" if names else ""
