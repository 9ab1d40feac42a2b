"""What the scripts share: their options, their output files and the rule for a match."""

import argparse
import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from matplotlib import rc_context
from matplotlib.figure import Figure

import stanmodels as stm

STANDARD_ERRORS = 4  # a right number lies further off about once in 16,000 comparisons
BATCHES = 100
STYLE: Any = {"font.size": 8, "axes.titlesize": 8, "legend.frameon": False}
STYLE |= {"axes.spines.top": False, "axes.spines.right": False}


@dataclass(frozen=True)
class Number:
    """Ours beside a target. Without a tolerance it is not tested, and `verdict` says why."""

    name: str
    target: float
    ours: float
    error: float = 0.0
    tolerance: float | None = None
    verdict: str = "matches"

    @property
    def failed(self) -> bool:
        return self.tolerance is not None and not abs(self.ours - self.target) <= self.tolerance


def match(
    name: str,
    target: float,
    ours: float,
    error: float = 0.0,
    *,
    rounding: float = 0.0,
    target_error: float = 0.0,
) -> Number:
    """The two may differ by the target's rounding and by both Monte Carlo errors."""
    tolerance = rounding + STANDARD_ERRORS * float(np.hypot(error, target_error))
    return Number(name, target, ours, error, tolerance)


def batch_error(draws: Any, statistic: Callable[[np.ndarray], Any] = np.mean) -> float:
    """The Monte Carlo error of any statistic of a long run, from its spread over batches."""
    values = [statistic(batch) for batch in np.array_split(np.asarray(draws), BATCHES)]
    return float(np.std(values, ddof=1) / np.sqrt(BATCHES))


@dataclass
class Section:
    """One script's results. Files go to `folder` at once, and `blocks` make up the page."""

    folder: Path
    title: str = ""
    blocks: list[dict[str, Any]] = field(default_factory=list)
    numbers: list[Number] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def text(self, text: str) -> None:
        self.blocks.append({"kind": "text", "text": text})

    def fail(self, reason: str) -> None:
        self.failures.append(reason)
        self.blocks.append({"kind": "failure", "text": reason})

    def fit(self, name: str, fit: stm.Fit) -> None:
        """Keep the printed fit, with its priors, seed and engine. It must have converged."""
        (self.folder / f"{name}.txt").write_text(f"{fit}\n", encoding="utf-8")
        self.blocks.append({"kind": "fit", "fit": fit})
        if not fit.converged:
            self.fail(f"{name}: {fit.diagnose()}")

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        figure.savefig(self.folder / f"{name}.pdf")
        figure.savefig(self.folder / f"{name}.png", dpi=200)
        png = base64.b64encode((self.folder / f"{name}.png").read_bytes()).decode()
        width = round(120 * figure.get_figwidth())
        self.blocks.append({"kind": "figure", "caption": caption, "png": png, "width": width})

    def frame(self, name: str, caption: str, frame: pd.DataFrame) -> None:
        frame.to_csv(self.folder / f"{name}.csv")
        html = frame.to_html(float_format="{:.3f}".format, na_rep="", border=0, index_names=False)
        self.blocks.append({"kind": "table", "caption": caption, "html": html})

    def table(self, name: str, table: Any) -> None:
        """Keep a result of `stm.table`."""
        table.to_latex(self.folder / f"{name}.tex")
        table.to_frame().to_csv(self.folder / f"{name}.csv")
        self.blocks.append({"kind": "table", "html": table.to_html()})

    def compare(self, name: str, caption: str, target: str, numbers: Sequence[Number]) -> None:
        """`target` says where the numbers that ours stand beside come from."""
        rows = [vars(x) | {"verdict": "FAILS" if x.failed else x.verdict} for x in numbers]
        pd.DataFrame(rows).to_csv(self.folder / f"{name}.csv", index=False)
        self.blocks.append({"kind": "numbers", "caption": caption, "target": target, "rows": rows})
        self.numbers += numbers
        self.failures += [
            f"{x.name}: ours is {x.ours:.6g}, not {x.target:.6g} within {x.tolerance:.2g}"
            for x in numbers
            if x.failed
        ]


def options(description: str | None, data: str | None = None) -> argparse.ArgumentParser:
    """`data` describes the file that the script needs, if any."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--engine", choices=["auto", "cmdstan", "embedded"], default="auto")
    if data:
        parser.add_argument("--data", type=Path, required=True, help=data)
    return parser


def run(name: str, script: Callable[..., None], out: Path, **arguments: Any) -> Section:
    """A refusal by the library fails the section, and keeps what it had produced."""
    section = Section(out / name, title=name)
    section.folder.mkdir(parents=True, exist_ok=True)
    try:
        with rc_context(STYLE):
            script(section, **arguments)
    except stm.StanModelsError as error:
        section.fail(f"Stopped: {error}")
    print(f"{name}: {'FAILED' if section.failures else 'passed'}", flush=True)
    for failure in section.failures:
        print(f"  {failure}", flush=True)
    return section


def publish(sections: Sequence[Section], page: Path) -> int:
    """Write the page, and return the exit status."""
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    html = templates.get_template("page.html").render(
        sections=sections, standard_errors=STANDARD_ERRORS, version=version("stanmodels")
    )
    page.write_text(html, encoding="utf-8")
    print(f"Wrote {page}")
    return int(any(section.failures for section in sections))


def run_alone(name: str, script: Callable[..., None], parser: argparse.ArgumentParser) -> None:
    arguments = vars(parser.parse_args())
    section = run(name, script, **arguments)
    raise SystemExit(publish([section], arguments["out"] / f"{name}.html"))
