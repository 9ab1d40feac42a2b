"""The software that made a fit, for its record."""

import platform
from functools import cache
from importlib.metadata import version

from stanmodels.engine import find_cmdstan


@cache
def versions(engine: str) -> dict[str, str]:
    used = {name: version(name) for name in ("stanmodels", "stanli", "numpy", "formulaic")}
    if engine == "cmdstan" and (cmdstan := find_cmdstan()):
        used["cmdstan"] = cmdstan.version
    return used | {"python": platform.python_version()}
