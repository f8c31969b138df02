"""A pivot's totals and subtotals become neither steps nor arms, whatever advice is followed."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

from smpy_nonstationary.tables.reader import read_table
from tests.tables.test_table import read

VALUES = np.random.default_rng(0).integers(100, 999, (2, 12)) / 10
MONTHS = pd.date_range("2024-01-01", periods=12, freq="MS")


def outcomes(content, given=None, depth=6):
    """Every table that comes of following the messages' advice, each option in turn."""
    given = given or {}
    try:
        return [read(content, **given)]
    except ValueError as error:
        offers = re.findall(r"(\w+)=('[^']*'|\[[^]]+\]|\w+) \(--", str(error)) if depth else []
    tables = []
    for name, text in offers:
        if (value := ast.literal_eval(text)) is False:  # it denies what the message has found
            continue
        if name == "skip_rows":
            value += given.get(name, [])
        tables += outcomes(content, {**given, name: value}, depth - 1)
    return tables


def assert_only_right_outcomes(content, values=VALUES, **given):
    tables = outcomes(content, given)
    assert tables
    for table in tables:
        np.testing.assert_array_equal(table.values, values)


def pivot(label, layout="%Y-%m-%d", total=np.sum, above=False, title="date"):
    """Each quarter has a subtotal."""
    rows = []
    for quarter in range(4):
        part = slice(3 * quarter, 3 * quarter + 3)
        months = list(zip(MONTHS[part].strftime(layout), *VALUES[:, part], strict=True))
        subtotal = [(label.format(quarter + 1), *total(VALUES[:, part], axis=1).round(3))]
        rows += subtotal + months if above else months + subtotal
    return pd.DataFrame(rows, columns=[title, "a", "b"])


@pytest.mark.parametrize("form", ["wide", "long"])
@pytest.mark.parametrize(
    ("layout", "total", "above"), [("%Y-%m-%d", np.sum, False), ("%b", np.mean, True)]
)
@pytest.mark.parametrize("label", ["Q{} Total", "Subtotal", "Qtr{}", "Yhteensä {}", ""])
def test_subtotals_of_the_steps(label, layout, total, above, form):
    frame = pivot(label, layout, total, above)
    if form == "long":
        frame = frame.melt("date", var_name="arm")
    assert_only_right_outcomes(frame.to_csv(index=False))


@pytest.mark.parametrize("label", ["Q{} Total", "Qtr{}", "Yhteensä {}", ""])
def test_keeping_the_order_of_the_file_keeps_no_subtotal(label):
    assert_only_right_outcomes(pivot(label).to_csv(index=False), order="file")


@pytest.mark.parametrize("label", ["Total", "Yhteensä", ""])
def test_subtotals_where_no_label_is_a_time(label):
    frame = pivot(label, "run-%bx", title="Row Labels")
    frame.loc[len(frame)] = [label, *VALUES.sum(axis=1)]
    assert_only_right_outcomes(frame.to_csv(index=False))
    assert_only_right_outcomes(frame[["a", "b"]].to_csv(index=False))


def test_a_grand_total_on_top_or_beside_another_faulty_row():
    rows = [",".join(map(str, row)) for row in VALUES.T]
    total = ",".join(map(str, VALUES.sum(axis=1)))
    assert_only_right_outcomes("\n".join(["a,b", total, *rows]))
    assert_only_right_outcomes("\n".join(["a,b", *rows[:3], "oops,1", *rows[3:], total]))


@pytest.mark.parametrize("years", [(2023, 2024), (2024, 2023)], ids=str)
@pytest.mark.parametrize("layout", ["%b", "%m"])
def test_a_column_of_years_and_one_of_months(layout, years):
    whole = VALUES.round().astype(int)
    rows = ["Year,Month,a,b"]
    for year in years:
        for month, (a, b) in zip(MONTHS.strftime(layout), whole.T + year, strict=True):
            rows.append(f"{year},{month},{a},{b}")
        rows.append(f"{year},Total,1,2")
    expected = np.hstack([whole + 2023, whole + 2024])
    assert_only_right_outcomes("\n".join(rows), expected, time=["Year", "Month"])


def test_two_columns_of_labels():
    rows = ["Quarter,Month,a,b"]
    for month, (a, b) in enumerate(VALUES.T):
        rows.append(f"Q{month // 3 + 1},{month + 1},{a},{b}")
        if month % 3 == 2:
            rows.append(f"Q{month // 3 + 1} Total,,1000,2000")
    assert_only_right_outcomes("\n".join(rows), time="Month")


@pytest.mark.parametrize("aggfunc", ["sum", "mean"])
@pytest.mark.parametrize("name", ["All", "Grand Total", "Gesamtergebnis"])
def test_the_margins_of_a_pivot_table(name, aggfunc):
    wide = pd.DataFrame(VALUES.T, MONTHS.strftime("%Y-%m").rename("month"), ["a", "b"])
    long = wide.reset_index().melt("month", var_name="arm")
    margins = long.pivot_table("value", "month", "arm", aggfunc, margins=True, margins_name=name)
    saved = [margins, margins.stack().rename("x"), margins.T.stack().rename("x"), margins.T]
    for content in (frame.to_csv() for frame in saved):
        if aggfunc == "sum":
            assert_only_right_outcomes(content)
        else:
            assert not outcomes(content)
    for content in (frame.to_csv() for frame in saved[:3]):
        assert_only_right_outcomes(content, columns=["a", "b"])
    np.testing.assert_array_equal(read_table(margins, columns=["a", "b"]).values, VALUES)


@pytest.mark.parametrize("total", ["{day} Total,,{sum}", "{day},Total,{sum}", "{day},,{sum}"])
def test_a_long_table_with_a_total_for_each_time(total):
    rows = ["date,arm,x"]
    for day, (a, b) in zip(MONTHS.date, VALUES.T, strict=True):
        rows += [f"{day},a,{a}", f"{day},b,{b}", total.format(day=day, sum=a + b)]
    assert_only_right_outcomes("\n".join(rows))


@pytest.mark.parametrize("total", ["{arm} Total,,{sum}", "{arm},Total,{sum}", "{arm},,{sum}"])
def test_a_long_table_with_a_total_for_each_arm(total):
    rows = ["arm,date,x"]
    for arm, own in zip("ab", VALUES, strict=True):
        rows += [f"{arm},{day},{x}" for day, x in zip(MONTHS.date, own, strict=True)]
        rows.append(total.format(arm=arm, sum=own.sum()))
    assert_only_right_outcomes("\n".join(rows))


def test_subtotals_of_the_arms():
    values = np.vstack([VALUES, VALUES[:, ::-1]])
    frame = pd.DataFrame(values.T, MONTHS, list("abcd"))
    assert_only_right_outcomes(frame.assign(Kaikki=values.sum(axis=0)).to_csv(), values)
    frame.insert(2, "North Total", frame.a + frame.b)
    with pytest.raises(ValueError, match=r"'North Total' may be a sum.*--columns"):
        read(frame.assign(**{"South Total": frame.c + frame.d}).to_csv())


def test_a_total_of_values_that_were_rounded_is_no_arm():
    shares = pd.DataFrame(np.random.default_rng(1).random((12, 3)), MONTHS, list("abc"))
    with pytest.raises(ValueError, match="'Total' may be a sum"):
        read(shares.assign(Total=shares.sum(axis=1)).round(2).to_csv())


def test_words_for_a_total_that_are_none():
    values = np.vstack([VALUES, VALUES[:1, ::-1]])
    frame = pd.DataFrame(values.T, MONTHS.rename("date"), ["Shell", "BP", "Total Energies"])
    remarks = frame.assign(remark=["total outage", "average", "Total", *[None] * 9])
    np.testing.assert_array_equal(read(remarks.to_csv()).values, values)
    long = frame.set_axis(["mode", "median", "mean"], axis=1).reset_index().melt("date")
    np.testing.assert_array_equal(read(long.to_csv(index=False)).values, values)
