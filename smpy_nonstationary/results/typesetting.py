"""The table of final regrets for a paper, in LaTeX or Markdown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..utils import latex
from ..utils.arrays import Floats
from ..utils.text import markdown_safe, plain
from .comparisons import LEVEL, among_the_best
from .statistics import mean_interval

# Widths are in digits, of half an em. An indented line of LaTeX's article class has 66.
_PAGE = 66.0
_GAP = 2.4
_LONGEST_HEADING = 28.0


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

    def width(self) -> float:
        return 1.05 * len(self.mean) + (2.5 + len(self.margin) if self.margin else 0)


class _Heading(NamedTuple):
    plain: str
    latex: str

    def width(self) -> float:
        return _width(self.plain)

    def longest_word(self) -> float:
        return max(map(_width, self.plain.split()), default=0.0)


def _width(text: str) -> float:
    def of(character: str) -> float:
        if "U+" in latex.escaped(character):
            return 9.0
        if character.isupper() or character in "=+mw%&#<>":
            return 1.55
        return 0.7 if character in " .,:()[]-ijlftr" else 1.05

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
        widest = max(row.width() for row in self.rows)
        return max(min(widest, _LONGEST_HEADING), *(row.longest_word() for row in self.rows), 8.0)

    def column_width(self, column: int) -> float:
        """A heading may wrap, to about three lines."""
        heading = self.columns[column]
        wrapped = max(heading.longest_word(), min(heading.width() / 2.5, _LONGEST_HEADING))
        return max(wrapped, *(row[column].width() for row in self.cells))

    def blocks(self) -> list[range]:
        """The columns, cut into groups that fit the page."""
        blocks: list[range] = []
        room = 0.0
        for column in range(len(self.columns)):
            width = self.column_width(column) + _GAP
            if width > room:
                blocks.append(range(column, column))
                room = _PAGE - self.first_width() - _GAP
            blocks[-1] = range(blocks[-1].start, column + 1)
            room -= width
        return blocks


class RegretTable:
    """Problems × policies."""

    def __init__(self, final_regret: Floats, problems: Sequence[str], labels: Sequence[str]):
        rows = [_Heading(name, latex.escaped(name)) for name in problems]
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
    if heading.width() > width:
        return rf"\parbox[{position}]{{{width / 2:.1f}em}}{{\{alignment}\strut{{}}{text}\strut}}"
    # A row's first [ or * would be read as an option of the line before.
    return "{}" + text if text.startswith(("[", "*")) else text


def _tabular(layout: _Layout, block: range) -> str:
    widths = {column: layout.column_width(column) for column in block}
    first = layout.first_width()
    spare = max(0.0, _PAGE - first - sum(widths.values()) - _GAP * (len(block) + 1)) / len(block)
    headings = [_boxed(layout.columns[c], widths[c] + spare, "b", "raggedleft") for c in block]
    body = [
        [_boxed(row, first, "t", "raggedright"), *(cells[column].latex() for column in block)]
        for row, cells in zip(layout.rows, layout.cells, strict=True)
    ]
    header, *rows = (" & ".join(row) + r" \\" for row in ([layout.corner, *headings], *body))
    lines = [rf"\begin{{tabular}}{{l{'r' * len(block)}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
