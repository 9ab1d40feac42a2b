"""The command line. Nothing heavy is imported until the arguments have been read."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from stanmodels.cli.parser import parse
from stanmodels.cli.spelling import for_the_shell
from stanmodels.errors import StanModelsError

FAILED, INTERRUPTED, CLOSED_PIPE = 1, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        from stanmodels.cli import commands

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _complain("warning", message)
            status: int = getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except StanModelsError as error:
        _complain("error", for_the_shell(error.args))
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    return status


def _complain(kind: str, message: object) -> None:
    print(f"stanmodels: {kind}: {message}", file=sys.stderr)
