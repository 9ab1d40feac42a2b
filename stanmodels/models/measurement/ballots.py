"""Votes and survey answers from a wide or a long table, or from Voteview's files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError, ModelError, Option
from stanmodels.formula.levels import folded, listing, show
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import missing_codes, plain_column, require_columns
from stanmodels.io.reading import as_frame
from stanmodels.models.measurement import vote_codes
from stanmodels.models.measurement.grid import Grid, check_size
from stanmodels.models.measurement.roster import PARTY, Layout, is_text, named, parties

VOTEVIEW = ("icpsr", "rollnumber", "cast_code")
VOTEVIEW_PARTIES = {100: "D", 200: "R", 328: "Indep"}
IDENTIFIERS = ("icpsr", "id")


def read_ballots(
    data: Any,
    layout: Layout,
    coding: vote_codes.Coding,
    long: Sequence[str] | None = None,
    members: Any = None,
) -> tuple[Grid, pd.DataFrame]:
    """And the columns that describe its rows."""
    frame = as_frame(pd.DataFrame(data) if isinstance(data, np.ndarray) else data)
    if long is None and set(VOTEVIEW) <= set(frame.columns):
        frame, long, coding = _one_key(frame), VOTEVIEW, replace(coding, is_voteview=True)
    elif long is None and _looks_long(frame):
        long = list(frame.columns)
    if long is None:
        frame = named(frame, layout)
        check_size(*frame.shape)
        others = [x for x in frame if x in layout.columns or _describes(frame[x], coding)]
        about, frame = frame[others], frame.drop(columns=others)
    else:
        frame, about = _widened(frame, long)
        others = []
    if members is not None:
        about = _with_members(about, as_frame(members))
        frame = frame.set_axis(about.index)
    if frame.shape[1] < 2:
        raise DataError(
            f"The data have under two columns of answers. If {listing(others)} are answers, list "
            "their words from low to high in ",
            Option("order"),
            ".",
        )
    book, missing, columns = Codebook.of(frame), missing_codes(coding.missing, frame), []
    for name, series in frame.items():
        book.require_readable(name)
        column = plain_column(name, series)
        column.labels, column.confirmed = book.value_labels.get(name, {}), name in missing
        column.discard(column.matches(missing.get(name, [])))
        columns.append(column)
    values, scales, notices = vote_codes.coded(columns, coding, frame.index)
    if unasked := [x for x in others if x not in layout.columns and x[:1] != "_"]:
        notices.append(f"Columns that describe the rows, and are no answers: {listing(unasked)}.")
    party = parties(about, layout.party)
    return Grid(frame.index, frame.columns, len(frame), values, scales, party, notices), about


def _describes(column: pd.Series, coding: vote_codes.Coding) -> bool:
    name = folded(column.name)
    if name.startswith("_") or name in (*PARTY, *IDENTIFIERS):
        return True
    return coding.is_ordered and is_text(column) and not vote_codes.has_answers(column, coding)


def _looks_long(frame: pd.DataFrame) -> bool:
    """Three columns, of which the first two name each cell once."""
    keys = frame.iloc[:, :2]
    if frame.shape[1] != 3 or not frame.columns.is_unique or keys.isna().any(axis=None):
        return False
    sizes = keys.nunique()
    return bool(sizes.min() > 2 and len(keys) > 2 * sizes.max() and keys.duplicated().mean() < 0.1)


def _one_key(frame: pd.DataFrame) -> pd.DataFrame:
    """Voteview numbers the roll calls anew in each chamber and Congress."""
    key = frame["rollnumber"].map(show)
    for name in ("chamber", "congress"):
        if name in frame and frame[name].nunique() > 1:
            key = frame[name].map(show) + " " + key
    return frame.assign(rollnumber=key)[list(VOTEVIEW)]


def _widened(frame: pd.DataFrame, long: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    if isinstance(long, str) or len(set(long)) != 3:
        raise ModelError(Option("long"), " names three columns: the member, the item and the vote.")
    require_columns(frame, long)
    member, item, vote = long
    frame = frame.dropna(subset=list(long), how="all")
    if frame[[member, item]].isna().any(axis=None):
        raise DataError(f"Every row needs a value of {member!r} and of {item!r}.")
    if (twice := frame.duplicated([member, item])).any():
        who, what = (show(frame[x][twice].iloc[0]) for x in (member, item))
        raise DataError(f"{who} has several rows for {item} {what}. Keep one of them.")
    (rows, names), (columns, items) = (pd.factorize(frame[x]) for x in (member, item))
    check_size(len(names), len(items))
    places = np.full((len(items), len(names)), -1)
    places[columns, rows] = np.arange(len(frame))
    index, votes = pd.Index(names.tolist(), name=member), frame[vote].array
    wide = {show(x): votes.take(at, allow_fill=True) for x, at in zip(items, places, strict=True)}
    rest = frame.drop(columns=list(long)).groupby(rows)
    return pd.DataFrame(wide, index), rest.first().loc[:, rest.nunique().max() <= 1].set_axis(index)


def _with_members(about: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Matched by the column that names the rows, or else by the index."""
    if about.index.name in members.columns:
        members = members.drop_duplicates(about.index.name, keep="last").set_index(about.index.name)
    if (lacking := ~about.index.isin(members.index)).any() or not members.index.is_unique:
        who = listing(about.index[lacking].tolist()) or "each member"
        raise DataError(Option("members"), f" needs one row for {who}.")
    about = about.join(members.drop(columns=about.columns, errors="ignore"))
    if "party_code" in about:
        about["party_code"] = about["party_code"].map(lambda x: VOTEVIEW_PARTIES.get(x, x))
    if "bioname" in about:  # A member who changes party gets a second number.
        names, numbers = about["bioname"].astype(str), about.index.map(show)
        names = names.mask(names.duplicated(keep=False), names + " (" + numbers + ")")
        about = about.reset_index().set_axis(pd.Index(names.tolist()))
    return about


def without_uninformative(grid: Grid, min_answers: int, keeps_unanimous: bool = False) -> Grid:
    """Dropping a member can leave an item unanimous, and the other way round."""
    rows, columns = np.ones(grid.size, bool), np.ones(len(grid.columns), bool)
    while True:
        values = np.where(rows[:, None], grid.values, -1)
        divides = np.where(values < 0, values.max() + 1, values).min(axis=0) < values.max(axis=0)
        divides |= keeps_unanimous & (grid.widths > 1)
        enough = (values[:, divides] >= 0).sum(axis=1) >= min_answers
        if (divides == columns).all() and (enough == rows).all():
            break
        rows, columns = enough, divides
    if rows.sum() < 3 or columns.sum() < 2:
        raise DataError(
            f"Only {rows.sum()} rows and {columns.sum()} items are left without the unanimous "
            f"items and the rows with under {min_answers} answers."
        )
    notices = [
        f"{len(dropped):,} {what} dropped: {listing(dropped.tolist(), 5)}."
        for dropped, what in (
            (grid.columns[~columns], "unanimous item(s) were"),
            (grid.rows[~rows], f"row(s) with under {min_answers} answer(s) were"),
        )
        if len(dropped)
    ]
    return grid.keeping(rows, columns, *notices)
