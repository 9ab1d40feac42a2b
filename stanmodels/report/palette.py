"""The figures' colours."""

from stanmodels.errors import ModelError

# Okabe and Ito's, which colour-blind readers can tell apart. Neighbours also differ in lightness,
# and each series has a marker or dashes of its own, so that a figure still reads in grey.
COLOURS = ("#0072B2", "#E69F00", "#000000", "#56B4E9", "#D55E00", "#009E73", "#CC79A7", "#777777")
GREYS = ("0", "0.45", "0.2", "0.55")

_series: tuple[str, ...] = COLOURS


def use_greyscale(on: bool = True) -> None:
    """Draw every later figure in black and grey, as some journals ask.

    Args:
        on: False goes back to colour.

    Examples:
        ```python
        stm.use_greyscale()
        fit.plot().savefig("grey.png")
        stm.use_greyscale(False)
        ```
    """
    global _series
    if not isinstance(on, bool):
        raise ModelError(f"use_greyscale takes True or False, not {on!r}.")
    _series = GREYS if on else COLOURS


def colour(series: int = 0) -> str:
    return _series[series % len(_series)]


def shades() -> str:
    """The name of a colour map from light to dark."""
    return "Greys" if _series is GREYS else "Blues"


def alarm() -> str:
    return "0" if _series is GREYS else "#b00000"
