"""The report of `reproduce`: figures, tables, and claims whose verdicts are computed."""

import textwrap
from dataclasses import dataclass, field

import pandas as pd

from ...results.statistics import Estimate
from ...utils.text import markdown_safe, markdown_table, show_number

HOLDS, FAILS, UNCLEAR = "holds", "fails", "inconclusive"


def verdict_below(estimate: Estimate, limit: float) -> str:
    """Whether the whole interval lies below the limit."""
    return HOLDS if estimate.high < limit else FAILS if estimate.low >= limit else UNCLEAR


def verdict_of_all(*verdicts: str) -> str:
    return FAILS if FAILS in verdicts else UNCLEAR if UNCLEAR in verdicts else HOLDS


@dataclass(frozen=True)
class Claim:
    statement: str
    measurement: str
    verdict: str


@dataclass
class Section:
    title: str
    introduction: str
    figures: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)

    def as_text(self) -> str:
        parts = [f"{self.title}\n{'=' * len(self.title)}"]
        for caption, table in self.tables.items():
            parts.append(f"{caption}\n{table.to_string(index=False, float_format=show_number)}")
        lines = [f"[{claim.verdict}] {claim.statement}" for claim in self.claims]
        if lines:
            parts.append("\n".join(textwrap.fill(x, 100, subsequent_indent="    ") for x in lines))
        return "\n\n".join(parts)

    def as_markdown(self, how_made: str) -> str:
        parts = [f"## {self.title}", how_made, self.introduction]
        parts += [f"![{stem}]({stem}.png)" for stem in self.figures]
        for caption, table in self.tables.items():
            parts += [f"{markdown_safe(caption)}:", markdown_table(table)]
        if self.claims:
            rows = [(claim.statement, claim.measurement, claim.verdict) for claim in self.claims]
            parts.append(
                markdown_table(pd.DataFrame(rows, columns=["claim", "measured", "verdict"]))
            )
        return "\n\n".join(parts)
