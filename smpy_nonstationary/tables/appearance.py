"""What a column looks like, by its title and a sample of its values: arms, rewards or counts."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Floats
from .column import Column
from .numbers import OUTCOMES, is_number

ARM_WORDS = (
    "arm|action|variant|variante|variation|option|route|item|product|ad|creative|banner|campaign"
    "|treatment|group|bucket|version|policy|model|provider|gateway|server|channel|offer|choice"
    "|article|headline|page|strategy|condition|treated|subject|backend|upstream|shard|psp"
)
_SUCCESS_WORDS = (
    r"success(?:es|ful)?|succeeded|clicks?|clicked|conversions?|converted|conv|purchases?|orders"
    "|sign ?ups?|wins?|won|paid|approved|accepted|installs|opens|opened|failures?|failed|errors?"
    "|klicks|clics|erfolge?|käufe|bestellungen|achats|compras"
)
_TRIAL_WORDS = (
    "trials|impressions?|impr|views|pageviews|visits|visitors|sessions|users|requests|attempts"
    "|sent|sends|shown|pulls|plays|exposures|recipients|delivered|served|impressionen|besucher"
)
ARM_NAME = re.compile(rf"(?:\w+ )?(?:{ARM_WORDS})(?: (?:id|name|no|key|index))?|\w+ id|is .+")
REWARD_NAME = re.compile(
    rf"(?:is |has |was )?(?:{_SUCCESS_WORDS}|rewards?|outcome|result|revenue|amount|payoff|profit"
    r"|latency|cost|loss|rating|ok|status|spent|ms|rt)(?: (?:ms|s|usd|eur))?"
)
FAILURE_WORD = re.compile(r"\b(?:failures?|failed|errors?|losses|lost|declined|misses)\b")
COST_NAME = re.compile(r"fail|error|latency|cost|loss|duration|delay|^ms$|^rt$", re.IGNORECASE)
PROPENSITY_NAME = re.compile(r"(?:action )?(?:propensity|pscore|prob|probability)(?: score)?")
SUCCESS_WORD, TRIAL_WORD = (re.compile(rf"\b(?:{w})\b") for w in (_SUCCESS_WORDS, _TRIAL_WORDS))
_ROWS_SEEN = 5000
ENOUGH_ROWS = 20  # for the kind of a column's values to be no accident


class Seen(NamedTuple):
    """A column, judged by some of its rows."""

    column: Column
    #: Its title in lower case, with spaces between the words.
    words: str
    #: None for text.
    numbers: Floats | None
    distinct: int
    size: int

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and not (np.nan_to_num(self.numbers) % 1).any()

    @property
    def is_coin(self) -> bool:
        return self.numbers is not None and bool(np.isin(np.nan_to_num(self.numbers), (0, 1)).all())

    @property
    def is_numbering(self) -> bool:
        """Whether it holds 0, 1, 2, … or 1, 2, 3, …, each many times."""
        if not self.is_whole or self.numbers is None or np.isnan(self.numbers).any():
            return False
        lowest, span = self.numbers.min(), np.ptp(self.numbers) + 1
        is_dense = lowest in (0, 1) and span == self.distinct
        return bool(is_dense and self.size >= max(ENOUGH_ROWS, 5 * span) and not self.is_coin)

    @property
    def is_code(self) -> bool:
        """Whether a few numbers keep taking turns, as identifiers or prices do."""
        if self.numbers is None or self.is_coin or np.isnan(self.numbers).any():
            return False
        is_mixed = np.count_nonzero(np.diff(self.numbers)) > 2 * self.distinct
        return bool(is_mixed and self.size >= max(ENOUGH_ROWS, 5 * self.distinct))

    @property
    def is_named_arm(self) -> bool:
        is_label = self.numbers is None or self.is_whole
        return is_label and bool(ARM_NAME.fullmatch(self.words))

    @property
    def is_arm_number(self) -> bool:
        return self.is_named_arm and (self.is_numbering or self.words.endswith(" id"))

    @property
    def takes_turns(self) -> bool:
        """Whether the first rows keep changing their label."""
        labels = next(self.column.pieces()).labels[0]
        changes = int(np.count_nonzero(np.diff(labels)))
        return len(labels) >= ENOUGH_ROWS and changes > 2 * self.distinct

    @property
    def is_only_a_code(self) -> bool:
        return self.is_code and not (self.is_named_arm or self.is_numbering)

    @property
    def is_named_reward(self) -> bool:
        is_a_channel = self.words == "paid" and not self.is_coin  # beside "organic"
        return bool(REWARD_NAME.fullmatch(self.words)) and not is_a_channel


def see(column: Column, lacks_numbers: bool = False) -> Seen:
    """Yes and no are rewards under such a title, or if the file `lacks_numbers`."""
    # Rows from all over, since a file may be sorted by arm or by outcome.
    blocks = [
        column.blocks[k] for k in sorted({0, len(column.blocks) // 2, len(column.blocks) - 1})
    ]
    cells = "\n".join(blocks).split("\n")
    cells = cells[:: -(-len(cells) // _ROWS_SEEN) | 1]
    title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.title or "")
    words = " ".join(re.findall(r"[^\W_]+", title.lower()))
    is_outcomes = 2 * sum(cell.lower() in OUTCOMES for cell in column.sample) > len(column.sample)
    if is_outcomes and (lacks_numbers or REWARD_NAME.fullmatch(words)):
        outcomes = np.array([OUTCOMES.get(cell.lower(), np.nan) for cell in cells])
        return Seen(column, words, outcomes, len(set(cells)), len(cells))
    is_text = 2 * sum(map(is_number, column.sample)) <= len(column.sample)
    return Seen(column, words, None if is_text else _rough(cells), len(set(cells)), len(cells))


def _rough(cells: list[str]) -> Floats:
    """Whatever the marks and signs: enough to tell counts from rates. NaN for a gap."""
    text = re.sub(r"(?<=\d)[,.' ](?=\d{3}\b)(?<!\b0.)|[%$€£ ]", "", "\n".join(cells).lower())
    text = text.replace(",", ".").replace("true", "1").replace("false", "0")
    return np.asarray(pd.to_numeric(text.split("\n"), errors="coerce"), dtype=float)
