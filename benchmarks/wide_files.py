"""Five columns of a simulated CSV file of 5,000 columns and 20,000 rows, against pandas."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np

COLUMNS = ["v0", "v1", "v1200", "v2500", "v4999"]
JOBS = {
    "pandas, usecols": "import pandas as pd; pd.read_csv(path, usecols=columns)",
    "stm.read": "import stanmodels as stm; stm.read(path, columns=columns)",
    "stm.fit": "import stanmodels as stm; stm.fit('v0 ~ ' + ' + '.join(columns[1:]), path, "
    "'ordered_logit', engine='embedded', cores=1, seed=1)",
}


def run(name, path):
    script = f"path, columns = {str(path)!r}, {COLUMNS}; {JOBS[name]}"
    usage = os.wait4(subprocess.Popen([sys.executable, "-c", script]).pid, 0)[2]
    return {"job": name, "CPU s": usage.ru_utime + usage.ru_stime, "MB": usage.ru_maxrss >> 10}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder) / "wide.csv", np.random.default_rng(0)
        with open(path, "w") as file:
            print(*(f"v{i}" for i in range(5000)), sep=",", file=file)
            for _ in range(20_000):
                print(",".join(rng.choice(list("12345"), 5000).tolist()), file=file)
        common.show(run(name, path) for name in JOBS for _ in range(2))
