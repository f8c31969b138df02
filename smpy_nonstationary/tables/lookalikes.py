"""Recognises a log, or counts, among files that are read as tables of every arm's values.

Ranked as a table, either gives a wrong answer: the columns pass for arms, or the arm with the
most traffic wins. A false alarm only costs an option, so both names and values are evidence.
"""

import itertools
import re

import numpy as np

from .appearance import (
    ARM_WORDS,
    COST_NAME,
    ENOUGH_ROWS,
    FAILURE_WORD,
    PROPENSITY_NAME,
    SUCCESS_WORD,
    TRIAL_WORD,
    Seen,
    see,
)
from .column import Column
from .numbers import has_numbers
from .options import Options, RecordsError, option
from .roles import SeveralValuesError, are_cells, assign_roles, pick
from .time_column import Roles, pairs_are_distinct, repeats
from .times import holds_dates, is_index_name, is_time_name

#: Of a rate that is written with two decimals.
_ROUNDING = 0.0051
_COLUMNS_SEEN = 200


def _counted_pairs(seen: list[Seen]) -> list[tuple[Seen, Seen]]:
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
        if part.numbers is not None and SUCCESS_WORD.fullmatch(part.words)
        and part.words.endswith("s") and TRIAL_WORD.fullmatch(whole.words)
    ]  # fmt: skip
    return sorted(pairs, key=lambda pair: -_names_that_fit(*pair))


def _names_that_fit(part: Seen, whole: Seen) -> int:
    is_trials = bool(TRIAL_WORD.search(whole.words)) or whole.words in ("n", "count")
    is_successes = bool(SUCCESS_WORD.search(part.words))
    if whole.words.endswith(" n") and part.words.startswith(whole.words[:-1]):
        return 2  # "control n" and "control x"
    # "clicks A" and "clicks B" are two arms, and so are "visits A" and "visits B".
    if TRIAL_WORD.search(part.words) or (SUCCESS_WORD.search(whole.words) and not is_trials):
        return int({part.words, whole.words} == {"conversions", "clicks"})
    return is_trials + is_successes


def _as_counts(arm: Column, part: Seen, whole: Seen, other_way: str = "") -> ValueError:
    are_outcomes = SUCCESS_WORD.search(whole.words) and FAILURE_WORD.search(part.words)
    if FAILURE_WORD.search(whole.words) or (are_outcomes and not TRIAL_WORD.search(whole.words)):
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
    return advice if COST_NAME.search(column.name) else ""


def _roles_unless_counts(columns: list[Column], options: Options, notes: list[str]) -> Roles:
    """A long table's successes alone would favour the arm with most traffic, so are not offered."""
    try:
        return assign_roles(columns, options, notes)
    except SeveralValuesError as error:
        if pairs := _counted_pairs(seen := list(map(see, error.candidates))):
            other_way = _rate_instead(*pairs[0], seen)
            raise _as_counts(error.arm, *pairs[0], other_way) from None
        raise


def _rate_instead(part: Seen, whole: Seen, seen: list[Seen]) -> str:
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
    seen = [see(column, lacks_numbers) for column in rest[:_COLUMNS_SEEN]]
    labels = [one for one in seen if one.column is arm] or _labels(seen, value, times)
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


def _refuse_counts(label: Seen | None, seen: list[Seen], value: Column | None) -> None:
    others = [one for one in seen if one is not label and one.numbers is not None]
    pairs = [pair for pair in _counted_pairs(others) if value in (None, pair[0].column)]
    if not pairs:
        return
    part, whole = pairs[0]
    fit, is_trials = _names_that_fit(part, whole), bool(TRIAL_WORD.search(whole.words))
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


def _labels(seen: list[Seen], value: Column | None, times: list[Column]) -> list[Seen]:
    """The columns that may name the arms, the likeliest first."""
    is_daily = any(_are_distinct_days(time) for time in times)

    def may_be(one: Seen) -> bool:
        if one.column is value or one.is_named_reward or one.distinct < 2:
            return False
        if is_daily and not (one.takes_turns if one.numbers is None else one.is_arm_number):
            return False  # with one row a day, it is far likelier an arm, or a remark
        if one.is_named_arm:  # an identifier that never comes back is a request's or a user's
            return 2 * one.distinct <= one.size or not one.words.endswith(" id")
        is_text = one.numbers is None and 2 * one.distinct <= one.size
        return is_text or one.is_numbering or one.is_code

    def doubt(one: Seen) -> tuple[bool, bool, bool]:
        is_known = one.is_named_arm and re.search(rf"\b(?:{ARM_WORDS})\b", one.words)
        return not is_known, one.numbers is not None, not one.is_numbering

    return sorted(filter(may_be, seen), key=doubt)


def _are_distinct_days(time: Column) -> bool:
    is_dates = holds_dates(time) and not any(":" in cell for cell in time.sample)
    return is_dates and len(time.labels[1]) == len(time.rows) >= ENOUGH_ROWS


def _take_turns(label: Seen, times: list[Column]) -> bool:
    """Whether the first rows keep changing their arm, and hardly ever share a time."""
    return label.takes_turns and any(not repeats(next(time.pieces())) for time in times)


def _is_of_another_kind(code: Seen, reward: Seen) -> bool:
    """Whether a column of a few numbers, such as 101 and 205, can be no arm beside this one."""
    assert code.numbers is not None
    assert reward.numbers is not None
    if reward.is_coin:
        return reward.distinct > 1 and bool(code.numbers.min() > 1)
    return code.is_whole and bool(code.numbers.min() > 10 * np.fmax.reduce(abs(reward.numbers)))


def _reward_beside(label: Seen, seen: list[Seen], arm: Column | None) -> Seen | None:
    """The likeliest column of rewards, if the file looks like a log of that label's arms."""
    others = [one for one in seen if one.numbers is not None and one is not label]
    numbers = [one for one in others if not PROPENSITY_NAME.fullmatch(one.words)]
    if not numbers:
        return None
    best = min(numbers, key=lambda c: (not c.is_named_reward, not c.is_coin, c.is_numbering))
    if label.column is arm or len(numbers) < len(others):
        return best
    if best.is_named_reward:
        return best
    if label.is_only_a_code:
        return best if len(numbers) <= 2 and _is_of_another_kind(label, best) else None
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
    return best if is_log and label.size >= ENOUGH_ROWS else None
