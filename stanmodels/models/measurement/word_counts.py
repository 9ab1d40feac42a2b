"""Counts of words in documents, from a frame or a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stanmodels.errors import DataError, LimitError, ModelError, Option
from stanmodels.formula.levels import listing, show
from stanmodels.io.reading import as_frame
from stanmodels.models.measurement.grid import Grid, check_size
from stanmodels.models.measurement.roster import Layout, is_text, named, parties

MAX_TOKENS = 50_000_000


def read_counts(
    data: Any,
    layout: Layout,
    words: Sequence[str] | None,
    documents: Sequence[Any] | None,
    max_cells: int,
) -> Grid:
    if sparse.issparse(data) or isinstance(data, np.ndarray):
        data = _framed(data, words, documents, max_cells)
    elif words is not None or documents is not None:
        raise ModelError("words= and documents= go with a matrix. A frame has its own names.")
    frame = named(as_frame(data), layout)
    check_size(len(frame), len(frame.columns), max_cells)
    others = [x for x in frame if x in layout.columns or _describes(frame[x])]
    about, frame = frame[others], frame.drop(columns=others)
    counts = _checked(frame)
    unasked = [x for x in others if x not in layout.columns and x[:1] != "_"]
    notices = [f"Columns that describe the documents, and are no counts: {listing(unasked)}."]
    party = parties(about, layout.party)
    grid = Grid(frame.index, frame.columns, len(frame), counts, [], party, notices[: len(unasked)])
    rows, columns = counts.sum(axis=1) > 0, counts.sum(axis=0) > 0
    if rows.sum() < 3 or columns.sum() < 2:
        raise DataError("The counts need at least three documents and two words.")
    dropped = (grid.rows[~rows], "empty document(s)"), (grid.columns[~columns], "unused word(s)")
    said = (f"{len(x):,} {what} were dropped: {listing(x, 5)}." for x, what in dropped if len(x))
    return grid.keeping(rows, columns, *said)


def _framed(
    matrix: Any, words: Sequence[str] | None, documents: Sequence[Any] | None, max_cells: int
) -> pd.DataFrame:
    if matrix.ndim != 2 or words is None or len(words) != matrix.shape[1]:
        raise DataError(
            "A matrix needs a word for each of its columns, as in "
            "words=vectorizer.get_feature_names_out()."
        )
    if documents is not None and len(documents) != matrix.shape[0]:
        raise DataError(f"documents= needs a name for each of the {matrix.shape[0]:,} rows.")
    check_size(matrix.shape[0], matrix.shape[1], max_cells)
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    return pd.DataFrame(dense, None if documents is None else list(documents), list(words))


def _describes(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        return str(column.name).startswith("_")
    return is_text(column) and pd.to_numeric(column, errors="coerce").isna().mean() > 0.5


def _checked(frame: pd.DataFrame) -> np.ndarray:
    texts = frame.select_dtypes(exclude=["number", "bool"])
    numbers = frame.assign(**{x: pd.to_numeric(texts[x], errors="coerce") for x in texts})
    counts = numbers.to_numpy(float, na_value=np.nan)
    if (bad := ~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts)))).any():
        row, column = np.argwhere(bad)[0]
        value = frame.iat[row, column]
        raise DataError(
            f"The count of {frame.columns[column]!r} in {frame.index[row]} is "
            f"{'empty' if pd.isna(value) else show(value)}. Counts are whole numbers from 0 up, "
            "and not weighted, as by tf-idf."
        )
    if counts.sum() > MAX_TOKENS:
        raise LimitError(f"The documents have over {MAX_TOKENS:,} words, which is the limit.")
    top = counts.max(axis=0, initial=0)
    if len(top) > 5 and counts[:, top.argmax()].min() > 2 * np.sort(top)[-2]:
        raise DataError(
            f"{frame.columns[top.argmax()]!r} is far above all counts in every document, as a year "
            "or a total is. Drop it, or list it in ",
            Option("ignore"),
            ".",
        )
    return counts.astype(np.int32)
