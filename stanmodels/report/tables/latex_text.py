"""Any text as LaTeX that prints it, with no package loaded."""

import re
import unicodedata

from stanmodels.report.tables.content import printable

_SYMBOLS = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after \\ or \midrule they would be arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": "{`}",
        "'": "{'}",
        '"': "{''}",
        "\u00d7": r"$\times$",
        "\u2212": "$-$",
        "\u2264": r"$\leq$",
        "\u2265": r"$\geq$",
        "\u2260": r"$\neq$",
        "\u2248": r"$\approx$",
        "\u221e": r"$\infty$",
        "\u20ac": r"\texteuro{}",
    }
    | {
        unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
            "tau upsilon phi chi psi omega",
        )
    }
    | {"\u0394": r"$\Delta$", "\u03a3": r"$\Sigma$", "\u03a9": r"$\Omega$"}
)
# LaTeX's own UTF-8 support covers Latin-1, most of Latin Extended-A and common punctuation.
_KNOWN = re.compile(
    "[ -~\xa1-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e"
    "\u0218-\u021b\u2010-\u2014\u2018-\u201a\u201c-\u201e\u2020-\u2022\u2026\u2030\u2039\u203a"
    "\u2116\u2122\u2190-\u2193]"
)
# These have no glyph in the default font encoding.
_NEEDS_T1 = re.compile(
    "[\xab\xbb\xd0\xde\xf0\xfe\u0104\u0105\u0110\u0111\u0118\u0119\u012e\u012f\u014a\u014b"
    "\u0172\u0173\u201a\u201e\u2039\u203a]"
)
_LIGATURE = re.compile(r"([-,])(?=\1)")


def escaped(text: str) -> str:
    text = re.sub(r'(?<![^\s(\[])"(?=\S)', "\u201c", printable(text))
    text = re.sub(r"(?<![^\s(\[])'(?=\S)", "\u2018", text)
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, text)))


def beyond_pdflatex(text: str) -> list[str]:
    """The characters that only XeLaTeX and LuaLaTeX can print."""
    return [x for x in dict.fromkeys(text) if x not in _SYMBOLS and not _KNOWN.match(x)]


def number(text: str) -> str:
    """A cell such as "-0.52", "(1.2e-8)" or "[-1.0, 2.0]"."""
    text = re.sub(r"e(-?\d+)", r"\\times10^{\1}", text)
    return text and "$" + re.sub(r",(?! )|<", r"{\g<0>}", text) + "$"


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if _NEEDS_T1.match(character):
        encoding = r"\ifdefined\Umathcode\else\fontencoding{T1}\selectfont\fi"
        return f"{{{encoding}{{}}{character}}}"
    if _KNOWN.match(character):
        return character
    return rf"\ifdefined\Umathcode{{}}{character}\else{{[U+{ord(character):04X}]}}\fi{{}}"
