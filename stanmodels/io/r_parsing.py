"""rdata's parser, taught to step over what it cannot read: a workspace's other objects, such as
fitted models, must not keep its data frames from being read."""

import bz2
import gzip
import lzma
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

UNPACK: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZ": bz2.decompress,
    b"\xfd7": lzma.decompress,
}
# The codes of R's serialisation format.
PAIR, CALL, BYTECODE, WEAK_REFERENCE, RAW = 2, 6, 21, 23, 24
PAIR_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES, REPEAT, TO_BE_REPEATED = 239, 240, 243, 244
PERSISTENT, PACKAGE, BASE_NAMESPACE, UNBOUND, NULL = 247, 248, 250, 252, 254
HAS_ATTRIBUTES = 1 << 9


def parse(path: Path) -> RData:
    content = path.read_bytes()
    content = UNPACK.get(content[:2], bytes)(content)
    with warnings.catch_warnings(action="ignore"):
        if start := re.match(rb"(RDX[23]\n)?X\n", content):
            rest = memoryview(content)[start.end() :]
            return _Parser(
                rest, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP
            ).parse_all()
        return parse_data(content)


class _Parser(ParserXDR):
    def parse_int(self) -> int:
        if len(word := self.file.read(4)) < 4:
            raise EOFError("it ends too early")
        return int.from_bytes(word, signed=True)

    def parse_R_object(self, references: Any = None, *_: Any, **__: Any) -> RObject:  # type: ignore[override]
        references = [] if references is None else references
        flags = self.parse_int()
        kind, skipped = flags & 255, RObject(parse_r_object_info(NULL), None, None)
        if kind == RAW:
            self.parse_string(self.parse_int())
        elif kind in (PERSISTENT, PACKAGE):
            self.parse_int()
            self._parse_vector_value(references)
        elif kind not in (WEAK_REFERENCE, BASE_NAMESPACE, UNBOUND):
            self.file.seek(-4, 1)
            return super().parse_R_object(references)
        if kind in (PERSISTENT, PACKAGE, WEAK_REFERENCE):
            references.append(skipped)
        if flags & HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return skipped

    def _parse_bytecode(self, references: Any, *_: Any) -> Any:  # type: ignore[override]
        self.parse_int()
        self._skip_constant(BYTECODE, references)

    def _skip_constant(self, kind: int, references: list[RObject]) -> None:
        if kind == TO_BE_REPEATED:
            self.parse_int()
            kind = self.parse_int()
        if kind == REPEAT:
            self.parse_int()
            return
        if kind in (PAIR_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES):
            self.parse_R_object(references)
        self.parse_R_object(references)  # the code, a pair's tag, or the constant itself
        is_pair = kind in (PAIR, CALL, PAIR_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES)
        for _ in range(self.parse_int() if kind == BYTECODE else 2 * is_pair):
            self._skip_constant(self.parse_int(), references)
