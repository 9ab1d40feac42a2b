"""What all figures share: their size and style, plain text, and the warning of a failed fit."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import LimitError, ModelError, suggestion
from stanmodels.report import palette
from stanmodels.report.figures.showing import new_figure

COLUMN, PAGE = 3.4, 7.0  # inches
LINE = 0.13  # the height of a line of text
MAX_PANELS = 60
WARNING = "NOT CONVERGED: do not report this figure."
TEXT: dict[str, Any] = {"fontsize": 8, "parse_math": False, "usetex": False}
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (7, 2)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>P"


def dispatch(
    kinds: Mapping[str, Callable[..., Figure]], kind: str, /, *arguments: Any, **options: Any
) -> Figure:
    if not isinstance(kind, str) or kind not in kinds:
        raise ModelError(f"There is no plot {kind!r}. {suggestion(kind, kinds)}")
    signature = inspect.signature(kinds[kind])
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[1:])
        raise ModelError(f"The plot {kind!r} takes {known}: {error}.") from None
    return kinds[kind](*arguments, **options)


def single(ax: Axes | None, height: float = 2.4, width: float = COLUMN) -> Axes:
    """A new panel, or the user's own."""
    if ax is None:
        return grid(1, 1, height, width)[0]
    if not isinstance(ax, Axes):
        raise ModelError(f"ax= takes one matplotlib Axes, not {type(ax).__name__}.")
    ax.tick_params(labelsize=8)
    return ax


def grid(
    count: int, columns: int, height: float, width: float = PAGE, extra: float = 0
) -> list[Axes]:
    """`height` is that of a row, and `extra` is room for what the panels share."""
    if count > 2 * MAX_PANELS:
        raise LimitError(f"That would be {count:,} panels. Choose at most {MAX_PANELS} things.")
    rows = -(-count // columns)
    figure = new_figure(width, rows * height + extra)
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=8, length=2.5)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(
                MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3 - (columns > 2))
            )
            formatter = ScalarFormatter(useOffset=False)
            formatter.set_powerlimits((-4, 5))
            axis.set_major_formatter(formatter)
            axis.get_offset_text().set_fontsize(8)
    return axes


def panels(count: int, ax: Axes | None, height: float, extra: float = 0) -> list[Axes]:
    """One for each of `count` things, up to three abreast."""
    if count == 1:
        return [single(ax, height + extra + 0.5)]
    if ax is not None:
        raise ModelError(f"ax= is one panel, and this figure has {count}. Choose one parameter.")
    return grid(count, 2 if count in (2, 4) else 3, height, extra=extra)


def wrapped(text: object, width: int) -> str:
    return textwrap.fill(str(text), width, max_lines=6, placeholder=" ...")


def lines(texts: Iterable[str]) -> int:
    """In the tallest of these."""
    return max(text.count("\n") + 1 for text in texts)


def brief(text: object, width: int, max_lines: int = 2) -> str:
    """For an axis or a title, where a questionnaire's whole question has no room."""
    return textwrap.fill(str(text), width, max_lines=max_lines, placeholder=" ...")


def heading(ax: Axes, own: bool, *texts: str) -> None:
    """Above a figure of our `own`, which grows to hold it; otherwise above the user's panel."""
    figure = figure_of(ax)
    room = int(16 * figure.get_figwidth() * (1 if own else ax.get_position().width))
    title = "\n".join(brief(text, max(room, 24)) for text in texts if text)
    if not own:
        ax.set_title(title, **TEXT)
    elif title:
        figure.suptitle(title, **TEXT)
        figure.set_figheight(figure.get_figheight() + LINE * lines([title]) + 0.05)


def label(ax: Axes, x: str = "", y: str = "", title: str = "", width: int = 30) -> None:
    ax.set_xlabel(brief(x, width), **TEXT)
    ax.set_ylabel(brief(y, 26), **TEXT)
    ax.set_title(wrapped(title, width), **TEXT)


def name_ticks(axis: Axis, names: Sequence[str], **style: Any) -> None:
    axis.set_ticks(range(len(names)), names, **(TEXT | style))


def hide_density_axis(ax: Axes) -> None:
    ax.set_yticks([])
    ax.set_ylim(bottom=0)
    ax.spines["left"].set_visible(False)


def legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], own: bool, title: str = "", columns: int = 0
) -> None:
    """Under a figure of our `own`, which grows to hold it; otherwise inside the user's panel."""
    figure = figure_of(ax)
    room = int(15 * figure.get_figwidth())  # characters
    handles, names = [handle for handle, _ in entries], [wrapped(x, room - 8) for _, x in entries]
    style: dict[str, Any] = {"frameon": False, "fontsize": 8, "title_fontsize": 8}
    style["title"] = wrapped(title, room) or None
    if own:
        columns = columns or max(1, min(len(names), room // (max(map(len, names)) + 8)))
        box = figure.legend(handles, names, loc="outside lower center", ncols=columns, **style)
    else:
        box = ax.legend(handles, names, **style)
    for text in (*box.get_texts(), box.get_title()):
        text.set(parse_math=False, usetex=False)
    if own:
        figure.set_figheight(figure.get_figheight() + box.get_window_extent().height / figure.dpi)


def figure_of(ax: Axes) -> Figure:
    figure: Any = ax.figure
    return figure.figure  # past any subfigure


def finish(ax: Axes, own: bool, *posteriors: Posterior[Model]) -> Figure:
    figure = figure_of(ax)
    if not all(posterior.verdict.converged for posterior in posteriors):
        style: dict[str, Any] = TEXT | {"color": palette.alarm(), "fontweight": "bold"}
        if own:
            figure.suptitle(f"{WARNING}\n{figure.get_suptitle()}".strip(), **style)
            figure.set_figheight(figure.get_figheight() + 1.5 * LINE)
        else:
            ax.set_title(f"{WARNING}\n{ax.get_title()}".strip(), **style)
    return figure
