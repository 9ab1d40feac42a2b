"""Tables for manuscripts: what goes in them, and one file for each format."""

from stanmodels.report.tables.building import build_table
from stanmodels.report.tables.table import Table

__all__ = ["Table", "build_table"]
