"""The type of a column of text, with nan for what is missing. From pandas 3 on it is "str"."""

import pandas as pd

with pd.option_context("future.infer_string", True):
    TEXT = pd.Series(["any"]).dtype
