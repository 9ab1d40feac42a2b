"""Algorithms over arrays and callables. Nothing here knows about formulas, fits or Stan."""
