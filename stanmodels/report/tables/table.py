"""The table that users hold."""

from pathlib import Path

import pandas as pd

from stanmodels.io import file_kinds
from stanmodels.io.writing import AnyPath, write_atomically
from stanmodels.report.tables import html, latex, plain, spreadsheet
from stanmodels.report.tables.content import Content


class Table:
    """A table for a manuscript. A text format is returned, and also written if given a path.

    Examples:
        ```python
        table = stm.table(fit, caption="The vote in 1996", label="tab:vote")
        table.to_latex("vote.tex"), table.to_docx("vote.docx")
        ```
    """

    def __init__(self, content: Content) -> None:
        self._content = content

    def __repr__(self) -> str:
        return plain.as_text(self._content)

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.to_html()}</div>'

    def to_latex(self, path: AnyPath | None = None) -> str:
        """A LaTeX `table` environment, which needs only the booktabs package.

        Args:
            path: The file to write.
        """
        return _written(latex.as_latex(self._content), path, file_kinds.LATEX)

    def to_html(self, path: AnyPath | None = None) -> str:
        """A `<table>` with its own styles. The file is a whole page.

        Args:
            path: The file to write.
        """
        table = html.as_html(self._content)
        _written(html.page(table, self._content.caption or "Table"), path, file_kinds.HTML)
        return table

    def to_markdown(self, path: AnyPath | None = None) -> str:
        """A pipe table, as GitHub, Pandoc and Quarto read it.

        Args:
            path: The file to write.
        """
        return _written(plain.as_markdown(self._content), path, file_kinds.MARKDOWN)

    def to_text(self, path: AnyPath | None = None) -> str:
        """The table as it prints.

        Args:
            path: The file to write.
        """
        return _written(f"{self}\n", path, file_kinds.TEXT)

    def to_csv(self, path: AnyPath | None = None) -> str:
        """The table with a number in each cell. A label that could be a formula starts with an
        apostrophe.

        Args:
            path: The file to write.
        """
        text = spreadsheet.as_csv(self._content)
        _written(f"\ufeff{text}", path, file_kinds.CSV)  # Excel needs the mark to read UTF-8
        return text

    def to_xlsx(self, path: AnyPath) -> Path:
        """An Excel workbook with a number in each cell, in which labels are text.

        Args:
            path: The file to write.
        """
        return write_atomically(path, spreadsheet.as_xlsx(self._content), file_kinds.XLSX)

    def to_docx(self, path: AnyPath) -> Path:
        """A Word document that holds the table.

        Args:
            path: The file to write.
        """
        from stanmodels.report.tables.word import as_docx

        return write_atomically(path, as_docx(self._content), file_kinds.WORD)

    def to_frame(self) -> pd.DataFrame:
        """The cells as printed, indexed by block and label. A fit's `summary` has the numbers."""
        return plain.as_frame(self._content)


def _written(text: str, path: AnyPath | None, kind: file_kinds.Kind) -> str:
    if path is not None:
        write_atomically(path, text.encode(), kind)
    return text
