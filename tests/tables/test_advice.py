"""No message offers an option that would misread the file."""

import numpy as np
import pytest

from tests.tables.test_table import read

SOURCE = np.random.default_rng(0)
ROUTES = SOURCE.choice(["old", "north", "south"], 60, p=[0.8, 0.1, 0.1])
PAID = SOURCE.binomial(1, 0.8, 60)
DAYS = [f"2024-01-{day:02}" for day in range(1, 11)]


def log(times):
    rows = (f"{t},{route},{paid}" for t, route, paid in zip(times, ROUTES, PAID, strict=True))
    return "\n".join(["t,arm,paid", *rows])


def counts(rate=""):
    rows = [
        f"{day},{arm},{trials},{won + k}" + f",{(won + k) / trials:.4f}" * bool(rate)
        for k, day in enumerate(DAYS)
        for arm, trials, won in (("A", 4000, 80), ("B", 500, 15))
    ]
    return "\n".join(["date,variant,impressions,conversions" + rate, *rows])


def message(content, **options):
    with pytest.raises(ValueError, match=r"^t\.csv") as raised:
        read(content, **options)
    return str(raised.value)


CHANGE = int(np.argmax(ROUTES[1:] != ROUTES[:-1]))
SHARED_SECOND = log([*range(CHANGE + 1), *range(CHANGE, 59)])
WIDE_LOG = "t,a,b\n" + "".join(f"{t},{PAID[t]},\n" if t % 3 else f"{t},,1\n" for t in range(30))
FALLING = "date,a,b\n" + "".join(f"{day},0.5,0.{k}\n" for k, day in enumerate(DAYS[::-1]))

# The file, and the options that would misread it.
TRAPS = {
    "a log with a shared second": (SHARED_SECOND, "missing"),
    "a log with coarse times": (log(np.arange(60) // 5), "skip-rows missing"),
    "a log with a column for each arm": (WIDE_LOG, "missing"),
    "counts": (counts(), "value columns"),
    "counts with grouped digits": (counts().replace(",4000,", ',"4,000",'), "value columns"),
    "a gap, and an arm that retires": ("a,b\n1,2\n,1\n3,1\n2,\n4,\n1,\n", "zero"),
    "counts with two columns of text": (
        counts().replace("variant", "page,site").replace(",A,", ",A,x,").replace(",B,", ",B,y,"),
        "value columns",
    ),
    "falling dates, one mistyped": (FALLING.replace("01-05", "01-55"), "order"),
    "falling steps, two swapped": ("t,a,b\n9,1,2\n7,3,1\n8,2,2\n5,1,1\n3,0,1\n", "file"),
    "dates that start again": (FALLING + FALLING.partition("\n")[2], "order"),
    "a rank beside the dates": (
        "date,a,rank\n" + "".join(f"{DAYS[3 * k % 10]},0.5,{k}\n" for k in range(10)), "--time",
    ),
    "commas of both kinds": ("a,b\n0,5,0,7\n0,6,0,1\n", "columns"),
    "a stray quote": ('a,b,c\n1,2,"5 inch\n3,4,x\n5,6,7"\n1,1,y\n', "skip-rows"),
}  # fmt: skip


@pytest.mark.parametrize("trap", TRAPS)
def test_an_option_that_would_mislead_is_not_offered(trap):
    content, misleading = TRAPS[trap]
    offered = " ".join(part.partition(")")[0] for part in message(content).split("(")[1:])
    assert not [word for word in misleading.split() if word in offered]


@pytest.mark.parametrize("missing", ["zero", "previous", "drop"])
def test_the_gaps_of_a_log_are_never_filled(missing):
    assert "--arm NAME --reward NAME" in message(SHARED_SECOND, missing=missing)


def test_a_refusal_lists_the_columns_and_guesses_no_role():
    lines = message(counts(",share")).splitlines()
    assert lines[1:3] == [
        "    column 'date', such as '2024-01-01'",
        "    column 'variant', such as 'A'",
    ]
    assert lines[5] == "    column 'share', such as '0.02'"
    forms = "\n".join(lines[6:])
    assert all(flag in forms for flag in ("--reward NAME", "--trials NAME", "--columns NAME"))
    assert "conversions" not in forms


def test_the_arms_of_a_long_table_can_be_chosen():
    content = "t,arm,x\n1,a,1\n1,b,2\n1,c,0\n" + "".join(f"{t},a,{t}\n{t},b,1\n" for t in (2, 3, 4))
    assert read(content).available[2].tolist() == [True, False, False, False]
    assert read(content, columns=["a", "b"]).values.tolist() == [[1, 2, 3, 4], [2, 1, 1, 1]]


def test_an_arm_that_is_named_like_a_time_can_be_kept():
    content = "day,night\n31,12\n17,25\n22,9\n12,14\n40,3\n"
    assert "--columns" in message(content)
    for options in ({"time": False}, {"columns": ["day", "night"]}):
        assert read(content, **options).names == ["day", "night"]


def test_the_date_format_that_is_offered_can_be_given():
    content = "d,a,b\nThu 01/02/2024 10:00,1,0\nTue 02/01/2024 10:00,2,0\n"
    assert "--date-format %d/%m/%Y)" in message(content)
    assert read(content, date_format="%d/%m/%Y").values[0].tolist() == [2, 1]


def test_successes_are_no_values_until_the_arms_are_listed():
    long = {"arm": "variant", "value": "conversions"}
    assert "may count successes (if not, add --columns)" in message(counts(), **long)
    assert read(counts(), **long, columns=["A", "B"]).values[:, 0].tolist() == [80, 15]
    for value, first in (("impressions", 4000), ("share", 0.02)):
        assert read(counts(",share"), arm="variant", value=value).values[0, 0] == first


def test_an_option_for_gaps_also_suits_a_log_that_has_none():
    content, roles = log(range(60)), {"arm": "arm", "reward": "paid"}
    assert read(content, **roles, missing="drop").sums.sum() == PAID.sum()


def test_a_date_of_something_else_is_not_preferred_for_its_name():
    rows = (f"{DAYS[3 * k % 10]},{DAYS[k]},{'ab'[k % 2]},{PAID[k]}\n" for k in range(10))
    content = "date_of_birth,served_at,arm,paid\n" + "".join(rows)
    assert "may tell the time" in message(content, arm="arm", reward="paid")


def test_a_last_row_of_averages_is_refused_but_the_end_of_a_wave_is_not():
    def table(rows):
        return "a,b\n" + "".join(f"{a:.4f},{b:.4f}\n" for a, b in rows)

    steps = np.random.default_rng(1).random((30, 2))
    content = table([*steps, steps.mean(axis=0)])
    assert "average: leave out such rows with skip_rows=[32]" in message(content)
    assert read(content, skip_rows=[32]).values.shape == (2, 30)
    assert read(content, skip_rows=[]).values.shape == (2, 31)
    wave = 0.3 * np.sin(np.linspace(0, 2 * np.pi, 30))
    assert read(table(zip(0.5 + wave, 0.5 - wave, strict=True))).values.shape == (2, 30)
