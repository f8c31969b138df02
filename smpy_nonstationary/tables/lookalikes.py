"""Recognises a log, or counts, among files that are read as tables of every arm's values.

Ranked as a table, either gives a wrong answer: the columns pass for arms, or the arm with the
most traffic wins. A false alarm only costs an option, so both names and values are evidence.
"""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.arrays import Floats
from .column import Column
from .numbers import OUTCOMES, has_numbers, is_number
from .options import Options, RecordsError, option
from .roles import SeveralValuesError, are_cells, assign_roles, pick
from .time_column import Roles, pairs_are_distinct, repeats
from .times import holds_dates, is_index_name, is_time_name

_ARM_WORDS = (
    "arm|action|variant|variante|variation|option|route|item|product|ad|creative|banner|campaign"
    "|treatment|group|bucket|version|policy|model|provider|gateway|server|channel|offer|choice"
    "|article|headline|page|strategy|condition"
)
_SUCCESS_WORDS = (
    r"success(?:es|ful)?|succeeded|clicks?|clicked|conversions?|converted|conv|purchases?|orders"
    "|sign ?ups?|wins?|won|paid|approved|accepted|installs|opens|opened|failures?|failed|errors?"
    "|klicks|clics|erfolge?"
)
_TRIAL_WORDS = (
    "trials|impressions?|impr|views|pageviews|visits|visitors|sessions|users|requests|attempts"
    "|sent|sends|shown|pulls|plays|exposures|impressionen|besucher"
)
_ARM_NAME = re.compile(rf"(?:\w+ )?(?:{_ARM_WORDS})(?: (?:id|name|no|key|index))?|(\w+) id")
_REWARD_NAME = re.compile(
    rf"(?:is |has |was )?(?:{_SUCCESS_WORDS}|rewards?|outcome|result|revenue|amount|payoff|profit"
    r"|latency|cost|loss|rating|ok)(?: (?:ms|s|usd|eur))?"
)
_FAILURE_WORD = re.compile(r"\b(?:failures?|failed|errors?|losses|lost|declined|misses)\b")
_COST_NAME = re.compile(r"fail|error|latency|cost|loss|duration|delay", re.IGNORECASE)
_PROPENSITY_NAME = re.compile(r"(?:action )?(?:propensity|pscore|prob|probability)(?: score)?")
_SUCCESS_WORD, _TRIAL_WORD = (re.compile(rf"\b(?:{w})\b") for w in (_SUCCESS_WORDS, _TRIAL_WORDS))
#: Of a rate that is written with two decimals.
_ROUNDING = 0.0051
_ROWS_SEEN, _COLUMNS_SEEN = 5000, 200
_ENOUGH_ROWS = 20  # for the kind of a column's values to be no accident


class _Seen(NamedTuple):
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
        return bool(is_dense and self.size >= max(_ENOUGH_ROWS, 5 * span) and not self.is_coin)

    @property
    def is_code(self) -> bool:
        """Whether a few numbers keep taking turns, as identifiers or prices do."""
        if self.numbers is None or self.is_coin or np.isnan(self.numbers).any():
            return False
        is_mixed = np.count_nonzero(np.diff(self.numbers)) > 2 * self.distinct
        return bool(is_mixed and self.size >= max(_ENOUGH_ROWS, 5 * self.distinct))

    @property
    def is_named_arm(self) -> bool:
        is_label = self.numbers is None or self.is_whole
        return is_label and bool(_ARM_NAME.fullmatch(self.words))

    @property
    def is_only_a_code(self) -> bool:
        return self.is_code and not (self.is_named_arm or self.is_numbering)

    @property
    def is_named_reward(self) -> bool:
        return bool(_REWARD_NAME.fullmatch(self.words))


def _see(column: Column, lacks_numbers: bool = False) -> _Seen:
    """Yes and no are rewards under such a title, or if the file `lacks_numbers`."""
    # Rows from all over, since a file may be sorted by arm or by outcome.
    blocks = [
        column.blocks[k] for k in sorted({0, len(column.blocks) // 2, len(column.blocks) - 1})
    ]
    cells = "\n".join(blocks).split("\n")
    cells = cells[:: -(-len(cells) // _ROWS_SEEN) | 1]
    title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.title or "")
    words = " ".join(re.findall(r"[^\W_]+", title.lower()))
    is_outcomes = all(cell.lower() in OUTCOMES for cell in column.sample)
    if is_outcomes and (lacks_numbers or _REWARD_NAME.fullmatch(words)):
        outcomes = np.array([OUTCOMES.get(cell.lower(), np.nan) for cell in cells])
        return _Seen(column, words, outcomes, len(set(cells)), len(cells))
    is_text = 2 * sum(map(is_number, column.sample)) <= len(column.sample)
    return _Seen(column, words, None if is_text else _rough(cells), len(set(cells)), len(cells))


def _rough(cells: list[str]) -> Floats:
    """Whatever the marks and signs: enough to tell counts from rates. NaN for a gap."""
    text = re.sub(r"(?<=\d)[,.' ](?=\d{3}\b)(?<!\b0.)|[%$€£ ]", "", "\n".join(cells).lower())
    text = text.replace(",", ".").replace("true", "1").replace("false", "0")
    return np.asarray(pd.to_numeric(text.split("\n"), errors="coerce"), dtype=float)


def _counted_pairs(seen: list[_Seen]) -> list[tuple[_Seen, _Seen]]:
    """Columns that may be successes and their trials, the likeliest first."""
    counts = [one for one in seen if one.is_whole][:40]
    pairs = [
        (part, whole)
        for part, whole in itertools.permutations(counts, 2)
        if part.numbers is not None and whole.numbers is not None and not whole.is_coin
        # A success may be booked on a later day than its trial.
        and (part.numbers < whole.numbers).sum() > 10 * (part.numbers > whole.numbers).sum()
        and not (part.numbers < 0).any()
    ]  # fmt: skip
    # Exports may share a conversion out among several ads, so that it is no whole number.
    pairs += [
        (part, whole)
        for part, whole in itertools.product(seen, counts)
        if part.numbers is not None and _SUCCESS_WORD.fullmatch(part.words)
        and part.words.endswith("s") and _TRIAL_WORD.fullmatch(whole.words)
    ]  # fmt: skip
    return sorted(pairs, key=lambda pair: -_names_that_fit(*pair))


def _names_that_fit(part: _Seen, whole: _Seen) -> int:
    is_trials = bool(_TRIAL_WORD.search(whole.words)) or whole.words in ("n", "count")
    is_successes = bool(_SUCCESS_WORD.search(part.words))
    # "clicks A" and "clicks B" are two arms, and so are "visits A" and "visits B".
    if _TRIAL_WORD.search(part.words) or (_SUCCESS_WORD.search(whole.words) and not is_trials):
        return int({part.words, whole.words} == {"conversions", "clicks"})
    return is_trials + is_successes


def _as_counts(arm: Column, part: _Seen, whole: _Seen, other_way: str = "") -> ValueError:
    are_outcomes = _SUCCESS_WORD.search(whole.words) and _FAILURE_WORD.search(part.words)
    if _FAILURE_WORD.search(whole.words) or (are_outcomes and not _TRIAL_WORD.search(whole.words)):
        return ValueError(
            f"this looks like counts of successes and failures, in {part.column} and "
            f"{whole.column}. Add a column with their sum, and give it as {option('trials')}, "
            f"with {option('arm', arm.key)} and {option('successes')}"
        )
    return RecordsError(
        f"this looks like counts: {part.column} seems to count successes out of {whole.column}, "
        "and neither alone says which arm is best",
        {"arm": arm.key, "successes": part.column.key, "trials": whole.column.key},
        _if_costs(part.column) + other_way,
    )


def as_log(arm: Column, reward: Column, cause: str = "", other_way: str = "") -> RecordsError:
    return RecordsError(
        f"{cause}this looks like a log, with a row for each trial: {arm} seems to name the arm "
        f"that was played, and {reward} to hold its reward",
        {"arm": arm.key, "reward": reward.key},
        _if_costs(reward) + other_way,
    )


def _if_costs(column: Column) -> str:
    advice = f"If lower is better, add {option('lower_is_better', True)}. "
    return advice if _COST_NAME.search(column.name) else ""


def _roles_unless_counts(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    """A long table's successes alone would favour the arm with most traffic, so are not offered."""
    try:
        return assign_roles(columns, options, notes)
    except SeveralValuesError as error:
        if pairs := _counted_pairs(seen := list(map(_see, error.candidates))):
            other_way = _rate_instead(*pairs[0], seen)
            raise _as_counts(error.arm, *pairs[0], other_way) from None
        raise


def _rate_instead(part: _Seen, whole: _Seen, seen: list[_Seen]) -> str:
    assert part.numbers is not None
    assert whole.numbers is not None
    rate = part.numbers / np.where(whole.numbers > 0, whole.numbers, np.nan)
    for one in seen:
        if one.numbers is not None and not one.is_whole:
            errors = (abs(one.numbers / scale - rate) for scale in (1, 100))
            if any(not (error > _ROUNDING).any() for error in errors):
                return f"To replay their rate as it stands, give {option('value', one.column.key)}"
    return ""


def roles_unless_records(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    """`assign_roles`, for a file that looks neither like a log nor like counts."""
    arm, value = (
        None if (wanted := getattr(options, name)) is None else pick(columns, wanted, name)
        for name in ("arm", "value")
    )
    if not (arm or value or options.columns is None or are_cells(list(options.columns), columns)):
        return assign_roles(columns, options, notes)  # the user has said that these are arms
    times = [c for c in columns if c not in (arm, value) and _tells_time(c)]
    rest = [c for c in columns if c not in times and c.sample]
    rest = [c for c in rest if c in (arm, value) or not (is_index_name(c.title) or c.title == "")]
    lacks_numbers = not any(map(has_numbers, rest))
    seen = [_see(column, lacks_numbers) for column in rest[:_COLUMNS_SEEN]]
    labels = [one for one in seen if one.column is arm] or _labels(seen, value)
    # Small counts look like a code.
    names = (one for one in labels if one.column is arm or not one.is_only_a_code)
    _refuse_counts(next(names, None), seen, value)
    rewards = ((label, _reward_beside(label, seen, arm)) for label in labels if value is None)
    label, reward = next((pair for pair in rewards if pair[1]), (None, None))
    if label is None or reward is None:
        return _roles_unless_counts(columns, options, notes)
    refusal = as_log(label.column, reward.column, other_way=_if_arms() * (arm is None))
    # Prices that each hold until the next have the shape of a log.
    if _take_turns(label, times) and (options.missing != "previous" or reward.is_named_reward):
        raise refusal
    try:
        roles = _roles_unless_counts(columns, options, notes)
    except ValueError:
        if any(repeats(time) and pairs_are_distinct(time, label.column) for time in times):
            raise
        raise refusal from None
    if roles.arm is None:  # a long table is judged by its gaps and its repeats
        raise refusal
    return roles


def _refuse_counts(label: _Seen | None, seen: list[_Seen], value: Column | None) -> None:
    others = [one for one in seen if one is not label and one.numbers is not None]
    pairs = [pair for pair in _counted_pairs(others) if value in (None, pair[0].column)]
    if not pairs:
        return
    part, whole = pairs[0]
    fit, is_trials = _names_that_fit(part, whole), bool(_TRIAL_WORD.search(whole.words))
    if not is_trials and (value or any(one.is_coin for one in others)):
        return  # a log's clicks are below any other whole number, such as a position
    if label and (fit or (label.is_named_arm and len(others) == 2 and not whole.is_named_reward)):
        other_way = _rate_instead(part, whole, others) or _if_arms() * (not fit)
        raise _as_counts(label.column, part, whole, other_way)
    if fit == 2 and value is None:
        raise ValueError(
            f"{part.column} seems to count successes out of {whole.column}, so they are not two "
            "arms. Give each time and arm a row, with a column each for the arm, its successes "
            f"and its trials, and name them in {option('arm')}, {option('successes')} and "
            f"{option('trials')}. {_if_arms()}"
        )


def _if_arms() -> str:
    return f"If each column is an arm after all, list them in {option('columns')}"


def _tells_time(column: Column) -> bool:
    return holds_dates(column) or (is_time_name(column.title) and column.title != "trials")


def _labels(seen: list[_Seen], value: Column | None) -> list[_Seen]:
    """The columns that may name the arms, the likeliest first."""

    def may_be(one: _Seen) -> bool:
        if one.column is value or one.is_named_reward or one.distinct < 2:
            return False
        if one.is_named_arm:  # an identifier that never comes back is a request's or a user's
            return 2 * one.distinct <= one.size or not one.words.endswith(" id")
        is_text = one.numbers is None and 2 * one.distinct <= one.size
        return is_text or one.is_numbering or one.is_code

    def doubt(one: _Seen) -> tuple[bool, bool, bool]:
        is_known = one.is_named_arm and re.search(rf"\b(?:{_ARM_WORDS})\b", one.words)
        return not is_known, one.numbers is not None, not one.is_numbering

    return sorted(filter(may_be, seen), key=doubt)


def _take_turns(label: _Seen, times: list[Column]) -> bool:
    """Whether the first rows keep changing their arm, and hardly ever share a time."""
    arms = next(label.column.pieces()).labels[0]
    changes = int(np.count_nonzero(np.diff(arms)))
    is_mixed = len(arms) >= _ENOUGH_ROWS and changes > 2 * label.distinct
    return is_mixed and any(not repeats(next(time.pieces())) for time in times)


def _is_of_another_kind(code: _Seen, reward: _Seen) -> bool:
    """Whether a column of a few numbers, such as 101 and 205, can be no arm beside this one."""
    assert code.numbers is not None
    assert reward.numbers is not None
    if reward.is_coin:
        return reward.distinct > 1 and (reward.is_named_reward or bool(code.numbers.min() > 1))
    return code.is_whole and bool(code.numbers.min() > 10 * np.fmax.reduce(abs(reward.numbers)))


def _reward_beside(label: _Seen, seen: list[_Seen], arm: Column | None) -> _Seen | None:
    """The likeliest column of rewards, if the file looks like a log of that label's arms."""
    others = [one for one in seen if one.numbers is not None and one is not label]
    numbers = [one for one in others if not _PROPENSITY_NAME.fullmatch(one.words)]
    if not numbers:
        return None
    best = min(numbers, key=lambda c: (not c.is_named_reward, not c.is_coin, c.is_numbering))
    if label.column is arm or len(numbers) < len(others):
        return best
    if label.is_only_a_code:
        return best if len(numbers) <= 2 and _is_of_another_kind(label, best) else None
    if best.is_named_reward:
        return best
    if label.is_coin:  # as an arm's own rewards may be
        return None
    if label.is_named_arm or (label.numbers is None and len(numbers) == 1):
        return best if label.numbers is None or label.is_numbering or best.is_coin else None
    # The arms of one table have values of one kind.
    coins, numberings = sum(c.is_coin for c in numbers), sum(c.is_numbering for c in numbers)
    is_mixed = label.is_numbering or coins < len(numbers)
    is_log = best.is_coin and is_mixed and coins <= 2 and numberings <= 1
    is_log |= (
        label.is_numbering
        and len(numbers) == 1
        and best.distinct > 3 * label.distinct
        and not best.is_whole
    )
    return best if is_log and label.size >= _ENOUGH_ROWS else None
