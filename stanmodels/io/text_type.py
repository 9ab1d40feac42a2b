"""The type of a column of text, with nan for what is missing. From pandas 3 on it is "str"."""

import numpy as np
import pandas as pd

IS_OLD = pd.__version__.startswith("2.2.")
TEXT = pd.StringDtype("pyarrow_numpy") if IS_OLD else pd.StringDtype("pyarrow", na_value=np.nan)
