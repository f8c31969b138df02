"""The table of final regrets for a paper, in LaTeX or Markdown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..utils import latex
from ..utils.arrays import Floats
from ..utils.text import markdown_safe, plain
from .comparisons import LEVEL, among_the_best
from .statistics import mean_interval

# Widths are in ems. An indented line of LaTeX's article class has 33.
_PAGE, _GAP, _LONGEST_HEADING = 33.0, 1.2, 14.0
_DIGIT = 0.5


class _Cell(NamedTuple):
    mean: str
    margin: str = ""
    is_bold: bool = False

    def markdown(self) -> str:
        mean = f"**{self.mean}**" if self.is_bold else self.mean
        return f"{mean} ± {self.margin}" if self.margin else mean

    def latex(self) -> str:
        mean = f"$-${self.mean[1:]}" if self.mean.startswith("-") else self.mean
        mean = rf"\textbf{{{mean}}}" if self.is_bold else mean
        return rf"{mean} $\pm$ {self.margin}" if self.margin else mean


class _Heading(NamedTuple):
    plain: str
    latex: str


def _width(text: str) -> float:
    def of(character: str) -> float:
        if "U+" in latex.escaped(character):
            return 4.5
        if character.isupper() or character in "=+mw%&#<>":
            return 0.775
        return 0.35 if character in " .,:()[]-ijlftr" else 0.525

    return sum(map(of, text))


def _cell(regrets: Floats, is_bold: bool) -> _Cell:
    """One decimal, or more to show three figures of the mean."""
    mean, _, high = mean_interval(regrets)
    if math.isnan(mean):
        return _Cell("failed")
    digits = ".1f"
    if 1e-4 <= abs(mean) < 10:
        digits = f".{2 - math.floor(math.log10(abs(mean)))}f"
    elif mean and not 10 <= abs(mean) < 1e9:
        digits = ".2e"
    margin = "" if math.isnan(high) else format(high - mean, digits)
    return _Cell(format(mean, digits), margin, is_bold)


class _Layout(NamedTuple):
    corner: str
    rows: list[_Heading]
    columns: list[_Heading]
    cells: list[list[_Cell]]

    def transposed(self) -> "_Layout":
        cells = [list(column) for column in zip(*self.cells, strict=True)]
        return _Layout("Policy", self.columns, self.rows, cells)

    def first_width(self) -> float:
        widest = max(_width(self.corner), *(_width(row.plain) for row in self.rows))
        return min(widest, _LONGEST_HEADING)

    def blocks(self) -> list[range]:
        """The columns, cut into groups that fit the page if their headings wrap."""
        digits = max(len(cell.mean + " ± " + cell.margin) for row in self.cells for cell in row)
        word = max(_width(word) for column in self.columns for word in column.plain.split(" "))
        width = max(_DIGIT * digits, word) + _GAP
        abreast = max(1, int((_PAGE - self.first_width() - _GAP) / width))
        columns = range(len(self.columns))
        return [columns[first : first + abreast] for first in columns[::abreast]]


class RegretTable:
    """A table of final regrets, with a row for each problem and a column for each policy."""

    def __init__(self, final_regret: Floats, problems: Sequence[str], labels: Sequence[str]):
        rows = [_Heading(plain(name), latex.with_formulas(name)) for name in problems]
        columns = [_Heading(plain(label), latex.with_formulas(label)) for label in labels]
        cells = [list(map(_cell, regrets, among_the_best(regrets))) for regrets in final_regret]
        self._layout = _Layout("Problem", rows, columns, cells)
        self._repetitions = final_regret.shape[2]

    def _note(self) -> str:
        if self._repetitions == 1:
            return "Final regret of one run. Bold: the lowest."
        return (
            f"Mean final regret of {self._repetitions:,} runs ± the half-width of its 95% "
            "interval. Bold: the lowest, and those not significantly above it (paired t tests at "
            f"{LEVEL:.0%}, with Holm's correction within each problem)."
        )

    def markdown(self, transpose: bool) -> str:
        layout = self._layout.transposed() if transpose else self._layout
        lines = [[layout.corner, *(markdown_safe(column.plain) for column in layout.columns)]]
        lines.append([":---", *["---:"] * len(layout.columns)])
        for row, cells in zip(layout.rows, layout.cells, strict=True):
            lines.append([markdown_safe(row.plain), *(cell.markdown() for cell in cells)])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{self._note()}\n"

    def latex(self, transpose: bool | None) -> str:
        layout, turned = self._layout, self._layout.transposed()
        if transpose or (transpose is None and len(turned.blocks()) < len(layout.blocks())):
            layout = turned
        tabulars = [_tabular(layout, block) for block in layout.blocks()]
        note = self._note().replace("±", "+/-")
        return f"% {note}\n% Needs \\usepackage{{booktabs}}.\n" + "\\par\\medskip\n".join(tabulars)


def _boxed(heading: _Heading, width: float, position: str, alignment: str) -> str:
    text = heading.latex.strip()
    if _width(heading.plain) > width:
        return rf"\parbox[{position}]{{{width:.1f}em}}{{\{alignment}\strut{{}}{text}\strut}}"
    # A row's first [ or * would be read as an option of the line before.
    return "{}" + text if text.startswith(("[", "*")) else text


def _tabular(layout: _Layout, block: range) -> str:
    first = layout.first_width()
    width = (_PAGE - first - _GAP) / len(block) - _GAP
    headings = [_boxed(layout.columns[column], width, "b", "raggedleft") for column in block]
    body = [
        [_boxed(row, first, "t", "raggedright"), *(cells[column].latex() for column in block)]
        for row, cells in zip(layout.rows, layout.cells, strict=True)
    ]
    header, *rows = (" & ".join(row) + r" \\" for row in ([layout.corner, *headings], *body))
    lines = [rf"\begin{{tabular}}{{l{'r' * len(block)}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
