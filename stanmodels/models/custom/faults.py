"""Stan's complaints about a user's program or data, with the line that they concern.

The embedded engine names no line once a program is compiled. So the program is cut off after ever
fewer statements, until the complaint goes away.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping

import numpy as np

from stanmodels.engine import Settings, Target, source
from stanmodels.engine.embedded import Refusal, check_syntax
from stanmodels.engine.interface import SamplingFailure
from stanmodels.errors import DataError, EngineError, ModelError, StanModelsError
from stanmodels.models.custom.program_text import ProgramText

Data = Mapping[str, np.ndarray]
RUN_IN_ORDER = ("data", "transformed data", "parameters", "transformed parameters", "model")


def check_program(text: ProgramText) -> None:
    try:
        check_syntax(text.code)
    except Refusal as refusal:
        raise ModelError(
            f"Stan cannot compile {text.name}.\n{in_own_lines(text, refusal.detail)}"
        ) from None
    if not text.declarations("parameters"):
        raise ModelError(f"{text.name[:1].upper()}{text.name[1:]} has no parameters to estimate.")


def check_data(text: ProgramText, data: Data) -> None:
    """Also of the shapes: the embedded engine would take any array with enough numbers."""
    declared = [one for one in text.declarations("data") if one.name in data]
    if not text.declarations("data"):
        return
    shapes = "".join(
        f"array[size(dims({one.name}))] int dims_{i}_ = dims({one.name});"
        for i, one in enumerate(declared)
    )
    through_data = text.code[: source.blocks(text.code)["data"].stop + 1]
    code = f"{through_data} generated quantities {{ real none_ = 0; {shapes} }}"
    try:
        found = Target(code, data).sample(Settings(chains=1, draws=1, warmup=0, seed=1)).variables
    except Refusal as refusal:
        if refusal.is_unsupported:
            return
        raise located(text, data, refusal) from None
    for i, one in enumerate(declared):
        wanted = tuple(found.get(f"dims_{i}_", np.zeros(0)).astype(int).ravel().tolist())
        if one.type.endswith("row_vector"):  # Stan gives a vector two dimensions
            wanted = wanted[:-2] + wanted[-1:]
        elif one.type.endswith(("vector", "simplex", "ordered")):
            wanted = wanted[:-1]
        shape = data[one.name].shape[: -1 if one.type.startswith("complex") else None]
        if shape != wanted and (data[one.name].size or np.prod(wanted)):
            raise DataError(
                f"The data's {one.name!r} has the shape {shape}, where the program declares "
                f"{wanted}. See {text.quote(source.line_at(text.code, one.end))}"
            )


def located(text: ProgramText, data: Data, error: Refusal | SamplingFailure) -> StanModelsError:
    """The same error for a reader, with the first statement that causes it."""
    if isinstance(error, Refusal) and error.is_unsupported:
        return error
    places = [(block, at) for block in RUN_IN_ORDER for at in source.statements(text.code, block)]
    complaint = _complaint(text.code, data)

    def cut_off(i: int) -> str:
        return _complaint(f"{text.code[: places[i][1].stop]}\n}}", data)

    def complains(i: int) -> bool:
        """Cut off later on, a block can fail for reasons of its own, such as an unset variable."""
        found = cut_off(i)
        return found == complaint or (bool(found) and places[i][0] == "data")

    unusable = [name for name, values in data.items() if not np.isfinite(values).all()]
    hint = (
        f"\nThe data have missing or infinite values in {', '.join(unusable)}." if unusable else ""
    )
    first = bisect_left(range(len(places)), True, key=complains) if complaint else len(places)
    if first == len(places):
        detail = in_own_lines(text, error.detail.strip()[-600:])
        return EngineError(f"Stan could not sample {text.name}. It said: {detail}{hint}")
    block, at = places[first]
    lines = [source.line_at(text.code, end) for end in (at.start, at.stop)]
    quoted = "\n  ".join(map(text.quote, range(lines[0], min(lines[1], lines[0] + 5) + 1)))
    complaint = re.sub(r"^stanli[^:]*: ", "", cut_off(first))
    if block != "data":
        return DataError(
            f"Stan cannot evaluate {text.name} with these data: {complaint}\n  {quoted}{hint}"
        )
    names = [one.name for one in text.declarations("data") if one.end == at.stop]
    listed = ", ".join(map(repr, names))
    if absent := [name for name in names if name not in data]:
        return DataError(f"The data lack {absent[0]!r}, which {text.name} declares.\n  {quoted}")
    return DataError(f"The data's {listed} does not fit {text.name}: {complaint}\n  {quoted}")


def in_own_lines(text: ProgramText, message: str) -> str:
    """Stan's places in the text that it was given, as places in the user's files."""
    return re.sub(
        r"in '[^']*', line (\d+)", lambda x: f"in {text.place(int(x[1]))}", message
    ).strip()


def _complaint(code: str, data: Data) -> str:
    """On building the program, or on evaluating it at the origin of its unconstrained space."""
    try:
        return Target(code, data).complaint()
    except Refusal as refusal:
        return refusal.detail
