"""Two-digit years, and dates with no year, keep the order of time across their turning point."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.test_table import read


def saved(labels, form="wide", title="date"):
    """A file whose arm "a" counts the labels from 0.5."""
    steps = np.arange(len(labels)) + 0.5
    frame = pd.DataFrame({"a": steps, "b": np.sin(steps)}, pd.Index(labels, name=title))
    if "shuffled" in form:
        frame = frame.sample(frac=1, random_state=0)
    if "falling" in form:
        frame = frame[::-1]
    if "by time" in form:
        return frame.rename_axis(columns="arm").stack().rename("x").to_csv()
    if "by arm" in form:
        return frame.reset_index().melt(title, var_name="arm").to_csv(index=False)
    return frame.to_csv()


def assert_in_order(labels, *how, **options):
    assert read(saved(labels, *how), **options).values[0].tolist() == [
        step + 0.5 for step in range(len(labels))
    ]


def dates(first, last, layout, freq="YS"):
    return pd.date_range(str(first), str(last), freq=freq).strftime(layout)


IN_ORDER = ["wide", "falling", "by arm", "falling by time"]


@pytest.mark.parametrize("form", IN_ORDER)
@pytest.mark.parametrize("years", [(1960, 2020), (1930, 1975), (1921, 2020)], ids=str)
def test_two_digit_years_in_order_stay_so(years, form):
    assert_in_order(dates(*years, "%d/%m/%y"), form)


@pytest.mark.parametrize("form", ["wide", "falling by arm"])
@pytest.mark.parametrize(
    ("layout", "freq"),
    [("%d-%b-%y", "YE"), ("%m/%d/%y %H:%M", "YE"), ("%b-%y", "6MS"), ("%y-%m-%d", "YE")],
)
def test_every_spelling_of_two_digit_years(layout, freq, form):
    assert_in_order(dates(1955, 2010, layout, freq), form)
    assert_in_order(dates(1955, 2000, layout, freq), "shuffled by time")


@pytest.mark.parametrize("form", ["wide", "falling", "by time", "falling by arm"])
@pytest.mark.parametrize("layout", ["%m/%y", "Q1 %y", "%yQ3"])
def test_two_digit_years_with_no_day(layout, form):
    assert_in_order(dates(1960, 2020, layout), form, "year")


def test_a_given_format_has_no_pivot_either():
    assert_in_order(dates(1960, 2005, "%y%m%d"), "shuffled", date_format="%y%m%d")
    assert_in_order(dates(1960, 2020, "%d/%m/%y"), "falling", order="time")


def test_two_exports_pasted_in_the_wrong_order_are_sorted():
    header, *rows = saved(dates(1964, 1975, "%d/%m/%y")).splitlines()
    table = read("\n".join([header, *rows[7:], *rows[:7]]))
    assert table.values[0].tolist() == [step + 0.5 for step in range(12)]


def test_a_shuffled_century_is_refused():
    with pytest.raises(ValueError, match="years in full") as raised:
        read(saved(dates(1921, 2020, "%d/%m/%y"), "shuffled"))
    assert "--" not in str(raised.value)


@pytest.mark.parametrize("form", IN_ORDER)
@pytest.mark.parametrize(
    "labels",
    [
        ["30 Aug 2024", "1 Sept 2024", "2 Sept. 2024", "1 October 2024"],
        dates("2024-02-26", "2024-03-03", "%d %b", "D"),
        dates("2024-02-29", "2024-03-03", "%b %d", "D"),
        dates("2024-02-26", "2024-03-03", "%d/%m", "D"),
        dates("2023-12-20", "2024-01-10", "%b %d", "D"),
        dates("2023-07-01", "2024-06-01", "%B", "MS"),
        dates("2024-01-01 20:00", "2024-01-02 04:00", "%H:%M", "h"),
    ],
    ids=lambda labels: labels[0],
)
def test_dates_with_no_year(labels, form):
    assert_in_order(labels, form)


@pytest.mark.parametrize(
    ("title", "labels"),
    [
        ("week", [50, 51, 52, 1, 2]),
        ("year", dates(1990, 2010, "FY%y")),
        ("month", dates("2023-07-01", "2025-06-01", "%B", "MS")),
        ("date", dates(1880, 2020, "%d/%m/%y")),
    ],
    ids=["weeks", "years", "months", "a century"],
)
@pytest.mark.parametrize("form", ["wide", "by time"])
def test_times_that_start_again_are_never_sorted_unasked(title, labels, form):
    with pytest.raises(ValueError, match="--order file"):
        read(saved(labels, form, title))
    assert_in_order(labels, form, title, order="file")
    with pytest.raises(ValueError, match="earliest row first") as raised:
        read(saved(labels, f"falling {form}", title))
    assert "--order file" not in str(raised.value)


def test_the_hours_of_a_first_day_that_starts_late():
    times = pd.date_range("2024-01-01 22:00", periods=6, freq="h")
    rows = [f"{t:%Y-%m-%d,%H:%M},{arm},{k}.5" for k, t in enumerate(times) for arm in "ab"]
    table = read("\n".join(["date,time,arm,x", *rows[::-1]]))
    assert table.values[0].tolist() == [k + 0.5 for k in range(6)]
