"""Labels and users' text: for a figure, a terminal, a report or a spreadsheet."""

import collections
import contextlib
import contextvars
import functools
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

_SYMBOLS = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "Delta": "Δ", "varepsilon": "ε",
    "epsilon": "ε", "eta": "η", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "Upsilon": "Υ", "times": "×", "mathrm": "", "text": "",
}  # fmt: skip
_SPELLINGS = {symbol: name for name, symbol in _SYMBOLS.items()} | {
    "×": "x", "±": "+/-", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "…": "...", "∞": "inf",
}  # fmt: skip
#: The HTML classes that keep a notebook from reading "$" as the start of a formula.
NOT_TEX = "tex2jax_ignore mathjax_ignore"
_keeps_all_letters = contextvars.ContextVar("keeps_all_letters", default=False)

# Dollar signs enclose a formula if it begins with a TeX command, or if no space separates them
# from it. They do not in a pair of prices: "$5 or $6", "$5-$6", "5$ or 6$", "5$/6$".
_FORMULA_OR_DOLLAR = re.compile(
    r"""\\\$
      | \$ (?P<formula> \s* \\[A-Za-z] [^$]*
                     | (?![\s/,)]) (?![\d.,]+ \s+ [A-Za-z]{2}) [^$]* [^\s$(\\] (?=\$(?!\d))
           ) \$
      | \$""",
    re.VERBOSE,
)


def printable(text: str) -> str:
    """`text`, with what standard output cannot encode spelt out: τ becomes tau on Windows-1252."""
    encoding = getattr(sys.stdout, "encoding", None)
    if not isinstance(encoding, str) or text.isascii():
        return text

    def spell(letter: re.Match[str]) -> str:
        if letter[0].encode(encoding, "ignore"):
            return letter[0]
        return _SPELLINGS.get(letter[0]) or letter[0].encode("ascii", "backslashreplace").decode()

    return re.sub(r"[^\x00-\x7f]", spell, text)


def for_printing(describe: Callable[[Any], str]) -> Callable[[Any], str]:
    """Decorates a `__str__` or a `__repr__`, so that printing the object never raises."""

    @functools.wraps(describe)
    def described(self: Any) -> str:
        return describe(self) if _keeps_all_letters.get() else printable(describe(self))

    return described


@contextlib.contextmanager
def all_letters() -> Iterator[None]:
    """Turn `for_printing` off: what is stored or drawn must not depend on the terminal."""
    token = _keeps_all_letters.set(True)
    try:
        yield
    finally:
        _keeps_all_letters.reset(token)


def literal(text: str) -> str:
    """Escape `text`, so that matplotlib draws it as it is."""
    return text.replace("$", r"\$")


def mathtext(label: str) -> str:
    r"""A label for matplotlib: its formulas stay TeX, and its other dollar signs are escaped.

    >>> print(mathtext(r"UCB($\alpha=1$) at $5 or $6"))
    UCB($\alpha=1$) at \$5 or \$6
    """
    return _FORMULA_OR_DOLLAR.sub(lambda found: found[0] if found["formula"] else r"\$", label)


def plain(label: str) -> str:
    r"""A label for a terminal or a table.

    >>> plain(r"SW-UCB($\tau=203$)"), plain("cost $5 or $6")
    ('SW-UCB(τ=203)', 'cost $5 or $6')
    """

    def spell(found: re.Match[str]) -> str:
        formula = found["formula"] or "$"
        words = re.sub(r"\\([A-Za-z]+)", lambda name: _SYMBOLS.get(name[1], name[1]), formula)
        return re.sub(r"[{}]|\\[,;! ]", "", words)

    return _FORMULA_OR_DOLLAR.sub(spell, label)


def wrapped(label: str, letters: int) -> list[str]:
    """At most three lines, which break at no space inside a formula.

    >>> wrapped("arms with $a = 0.6$", 14)
    ['arms with', '$a = 0.6$']
    """
    joined = _FORMULA_OR_DOLLAR.sub(lambda found: found[0].replace(" ", "\xa0"), label)
    return [line.replace("\xa0", " ") for line in textwrap.wrap(joined, letters, max_lines=3)]


def spreadsheet_safe(cell: object) -> object:
    """Text that a spreadsheet would take for a formula gets the apostrophe that marks it as text.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe(-1.5)
    ("'=1+1", -1.5)
    """
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def markdown_safe(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(text.split()))


def show_number(value: float) -> str:
    """One decimal for regrets of the usual size, and three figures for small or huge ones."""
    return f"{value:.1f}" if 10 <= abs(value) < 1e9 else f"{value:.3g}"


def markdown_table(table: pd.DataFrame) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (show_number(c) if isinstance(c, float) else str(c) for c in cells)
        return "| " + " | ".join(map(markdown_safe, texts)) + " |"

    rule = "|" + "---|" * len(table.columns)
    header = (str(name).replace("_", " ") for name in table.columns)
    return "\n".join([line(header), rule, *map(line, table.itertuples(index=False))])


def shared_part(labels: Sequence[str]) -> str:
    """A label without the parameters that vary.

    >>> shared_part(["SW-MOSS(τ=70, η=0.6) scaled", "SW-MOSS(τ=203, η=0.6) scaled"])
    'SW-MOSS(η=0.6) scaled'
    """
    parts = [re.fullmatch(r"([^($]*)\((.*)\)([^)$]*)", label) for label in labels]
    matches = [match for match in parts if match]
    if len(set(labels)) == 1 or len(matches) < len(labels) or len({m[1] for m in matches}) > 1:
        return " / ".join(dict.fromkeys(labels))
    settings = [match[2].split(", ") for match in matches]
    kept = [one for one in settings[0] if all(one in others for others in settings)]
    return matches[0][1] + (f"({', '.join(kept)})" if kept else "") + matches[0][3]


def numbered_if_alike(labels: Iterable[str]) -> list[str]:
    names, seen = [], collections.Counter[str]()
    for label in labels:
        seen[label] += 1
        names.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return names
