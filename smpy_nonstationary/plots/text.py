"""Labels and names as matplotlib must be given them, whether or not it sets text with TeX."""

import matplotlib
from matplotlib.mathtext import MathTextParser

from ..utils import latex
from ..utils.text import literal, mathtext


def policy_label(label: str) -> str:
    """The host's labels are TeX. One that is not valid as such is drawn as it is."""
    if "$" in label:
        try:
            MathTextParser("path").parse(mathtext(label).replace("\n", " "))
        except ValueError:
            return literal(label)
    return mathtext(label)


def with_formulas(label: str) -> str:
    return latex.with_formulas(label) if matplotlib.rcParams["text.usetex"] else policy_label(label)


def verbatim(name: str) -> str:
    return latex.escaped(name) if matplotlib.rcParams["text.usetex"] else literal(name)


def shortened(name: str, letters: int = 40) -> str:
    return verbatim(name if len(name) <= letters else name[: letters - 1] + "…")
