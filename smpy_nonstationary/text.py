"""Keeps users' text as text, and turns the host's TeX labels into plain words."""

import re

_SYMBOLS = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "Delta": "Δ", "varepsilon": "ε",
    "epsilon": "ε", "eta": "η", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "Upsilon": "Υ", "times": "×", "mathrm": "", "text": "",
}  # fmt: skip


def literal(text: str) -> str:
    """What matplotlib must be given to draw `text` as it is."""
    return text.replace("$", r"\$")


def plain(label: str) -> str:
    r"""A label for a terminal or a table.

    >>> plain(r"SW-UCB($\tau=203$)"), plain("costs 5$")
    ('SW-UCB(τ=203)', 'costs 5$')
    """

    def spell(formula: re.Match[str]) -> str:
        words = re.sub(r"\\([A-Za-z]+)", lambda name: _SYMBOLS.get(name[1], name[1]), formula[1])
        return re.sub(r"[{}]|\\[,;! ]", "", words)

    return re.sub(r"(?<!\\)\$(.+?)\$", spell, label).replace(r"\$", "$")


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
