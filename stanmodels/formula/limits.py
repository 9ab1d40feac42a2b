"""The limits that docs/data.md states. Each is checked before the memory is asked for."""

from stanmodels.errors import LimitError

CHARACTERS = 20_000  # of a formula or an expression
NESTING = 100  # operations inside one another
TERMS = 2_000
INTERACTION_ORDER = 8
COLUMNS = 2_000
CELLS = 200_000_000  # of the design matrix: 1.6 GB
CATEGORIES = 101  # of an ordinal outcome
ALTERNATIVES = 30  # of an unordered one
VARYING_TERMS = 12  # of one grouping
DEGREE = 20
SPLINE_COLUMNS = 100


def check_matrix(rows: int, columns: int, cause: str) -> None:
    if columns > COLUMNS:
        raise LimitError(
            f"The design matrix would have {columns:,} columns, and the limit is {COLUMNS:,}. "
            f"The largest part is {cause}. Use fewer terms, or (1 | group) for a factor with "
            "many levels."
        )
    if rows * columns > CELLS:
        raise LimitError(
            f"The design matrix would have {rows:,} rows and {columns:,} columns, and the limit "
            f"is {CELLS:,} cells. The largest part is {cause}. Use fewer terms or rows, or "
            "(1 | group) for a factor with many levels."
        )


def check_table(lines: int, fields: int, source: str) -> None:
    if lines * fields > CELLS:
        raise LimitError(
            f"{source} has over {lines:,} lines of {fields:,} fields, and the limit for a text "
            f"file is {CELLS:,} cells. Read only the columns that you need, or use Parquet."
        )
