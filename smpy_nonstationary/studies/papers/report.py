"""What `reproduce` reports: a section for each experiment, and one table of verdicts."""

import collections
from collections.abc import Iterable, Iterator

import pandas as pd

from ...utils.text import markdown_safe, markdown_table
from .claims import HOLDS, Claim, severity


class Section:
    """An experiment's tables, by their captions, and its claims, by the case that judges them."""

    def __init__(self) -> None:
        self.tables: dict[str, pd.DataFrame] = {}
        self.claims = collections.defaultdict[str, list[Claim]](list)

    def as_markdown(self) -> Iterator[str]:
        for caption, table in self.tables.items():
            yield f"{markdown_safe(caption)}:\n\n{markdown_table(table)}"
        rows = [(case, *claim[:3]) for case, claims in self.claims.items() for claim in claims]
        if rows:
            yield markdown_table(
                pd.DataFrame(rows, columns=["case", "claim", "measured", "verdict"])
            )


def verdict_lines(sections: Iterable[Section]) -> Iterator[str]:
    """List each claim once, with its weakest case that holds and its worst case that does not."""
    judged = collections.defaultdict[str, list[tuple[str, Claim]]](list)
    for section in sections:
        for case, claims in section.claims.items():
            for claim in claims:
                judged[claim.statement].append((case, claim))
    for statement, cases in judged.items():
        cases.sort(key=lambda pair: severity(pair[1]))
        holding = sum(claim.verdict == HOLDS for _, claim in cases)
        overall = "depends" if 0 < holding < len(cases) else cases[-1][1].verdict
        yield f"{overall:<8} {statement} [{holding} of {len(cases)}]"
        deciding = {claim.verdict == HOLDS: (case, claim) for case, claim in cases}
        for case, claim in deciding.values():
            yield f"{'':9}{claim.verdict}: {case}: {claim.measurement}"
