"""Write every table and figure, and index.html, which sets each published number beside ours.

The exit status is 1 if a number that should match does not, or if a fit does not converge.
"""

from importlib import import_module
from pathlib import Path

from archive import options, publish, run

SCRIPTS = ["poll", "bundestag", "leapfrog", "chib", "precision", "anes96", "simulated"]
SCRIPTS += ["state_opinion", "senate", "house", "speech_positions", "speech_topics"]


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=SCRIPTS, default=SCRIPTS, metavar="SCRIPT")
    parser.add_argument("--elections", type=Path, help="also run elections.py with this --data")
    parser.add_argument("--survey", type=Path, help="also run survey.py with this --data")
    given = parser.parse_args()

    # Your own files come first, so that a fault in one shows at once.
    files = {"elections": given.elections, "survey": given.survey}
    jobs = {name: {"data": path} for name, path in files.items() if path}
    jobs |= {name: {} for name in given.only}
    sections = [
        run(name, import_module(name).main, given.out, engine=given.engine, **data)
        for name, data in jobs.items()
    ]
    return publish(sections, given.out / "index.html")


if __name__ == "__main__":
    raise SystemExit(main())
