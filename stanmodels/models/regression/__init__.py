"""Regression: a family, and for each of its parameters a constant or a sum of terms."""
