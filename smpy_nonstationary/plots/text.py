"""Escapes labels and names for matplotlib, whether or not it sets text with TeX."""

import matplotlib

from ..utils import latex
from ..utils.text import literal, mathtext


def _listable(text: str) -> str:
    """A legend drops a label that starts with an underscore. A zero-width space keeps it."""
    return "\u200b" + text if text.startswith("_") else text


def policy_label(label: str) -> str:
    """The host's labels are TeX. One that is not valid as such is drawn as it is."""
    if "$" in label and not latex.is_mathtext(mathtext(label)):
        return literal(label)
    return mathtext(label)


def with_formulas(label: str) -> str:
    if matplotlib.rcParams["text.usetex"]:
        return latex.with_formulas(label)
    return _listable(policy_label(label))


def verbatim(name: str) -> str:
    return latex.escaped(name) if matplotlib.rcParams["text.usetex"] else _listable(literal(name))


def shortened(name: str, letters: int = 40) -> str:
    return verbatim(name if len(name) <= letters else name[: letters - 1] + "…")
