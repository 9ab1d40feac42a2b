"""The course: copy its notebooks, check an answer, ask for a hint."""

from stanmodels.course.checking import check, hint
from stanmodels.course.notebooks import copy_exercises

__all__ = ["check", "copy_exercises", "hint"]
