"""A file as people save it gives the clean file's table."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smpy_nonstationary.tables import delimited
from smpy_nonstationary.tables.reader import read_table

NAMES = ["card", "bank transfer", "crédit €"]
VALUES = np.random.default_rng(0).integers(-2000, 200_000, (3, 14)) / 100
DATES = pd.date_range("2023-12-24", periods=14)
FRAME = pd.DataFrame(VALUES.T, DATES.rename("date"), NAMES)
CLEAN = FRAME.to_csv()
LINES = CLEAN.splitlines(keepends=True)
BARE = FRAME.reset_index(drop=True)
LONG = FRAME.reset_index().melt("date", var_name="route", value_name="rate")


def read(content, **options):
    Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table("t.csv", **options)


def spelled(spell, **options):
    return FRAME.map(spell).to_csv(**options)


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "clean": (CLEAN, "Time is column 'date'"),
    "tabs": (FRAME.to_csv(sep="\t"), "14 rows of 3 arms"),
    "decimal commas": (FRAME.to_csv(sep=";", decimal=","), "decimal mark is a comma"),
    "quoted decimal commas": (FRAME.to_csv(decimal=","), "decimal mark is a comma"),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), "'date'"),
    "utf-16": (FRAME.to_csv(sep="\t").encode("utf-16"), "utf-16"),
    "windows-1252": (CLEAN.encode("cp1252"), "cp1252"),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "spaces": (CLEAN.replace(",", " , "), ""),
    "title": ("Routes, by day\n\n" + CLEAN, "row 1 ('Routes, by day')"),
    "padded title": ("Report 2024,,,\nRows,14,,\n" + CLEAN, "above the header"),
    "sep line": ("sep=;\n" + FRAME.to_csv(sep=";"), "above the header"),
    "group names": (",old,,new\n" + CLEAN, "above the header"),
    "empty rows": ("".join(["\n", *LINES[:4], "\n,,,\n", *LINES[4:], "\n"]), ""),
    "total": (CLEAN + "Total,1,2,3\n", "1 total, at 16"),
    "total column": (FRAME.assign(Kaikki=FRAME.sum(axis=1)).to_csv(), "Left out 'Kaikki'"),
    "text column": (FRAME.assign(remark="fine").to_csv(), "Left out column 'remark'"),
    "trailing separator": (CLEAN.replace("\n", ",\n"), ""),
    "unnamed index": (BARE.to_csv(), "keep their order"),
    "index saved twice": (BARE.rename_axis("Unnamed: 0").reset_index().to_csv(), "Left out"),
    "index and date": (FRAME.reset_index().to_csv(), "Time is column 'date'"),
    "step": (BARE.set_axis(range(0, 140, 10)).to_csv(index_label="Step"), "column 'Step'"),
    "date last": (FRAME.assign(when=DATES).to_csv(index=False), "column 'when'"),
    "parts of the date": (FRAME.assign(month=DATES.month, weekday=DATES.day_name()).to_csv(), ""),
    "descending": (FRAME[::-1].to_csv(), "reversed"),
    "shuffled": (FRAME.sample(frac=1, random_state=0).to_csv(), "sorted"),
    "thousands": (spelled("{:,.2f}".format), ""),
    "thousands points": (spelled(european, sep=";"), ""),
    "currency": (spelled(lambda x: f"${x}" if x > 0 else f"(${-x})"), "currency"),
    "percent": (spelled(lambda x: f"{100 * x:.0f}%"), "5% is read as 0.05"),
    "percent with commas": (
        spelled(lambda x: f"{100 * x:.0f},0\xa0%", sep=";"),
        "5% is read as 0.05",
    ),
    "long": (LONG.to_csv(index=False), "long"),
    "long with an index": (LONG.sort_values("date", kind="stable").to_csv(), "long"),
    "long, latest first": (
        LONG.sort_values("date", ascending=False, kind="stable").to_csv(index=False),
        "reversed",
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_clean_table_and_says_what_it_inferred(form):
    content, note = SAVED[form]
    table = read(content)
    assert table.names == NAMES
    np.testing.assert_array_equal(table.values, VALUES)
    assert note in repr(table)


LABELLED = BARE.set_axis(range(1, 15))
PARTS = BARE.assign(month=DATES.strftime("%b"), year=DATES.year, day=DATES.day)[::-1]
# The file, the advice that it gets, and the options that follow it.
TOLD = {
    "units": ("".join([LINES[0], ",ms,-,ms\n", *LINES[1:]]), "--skip-rows 2", {"skip_rows": [2]}),
    "footnotes": (CLEAN + "\nSource: us\nDraft\n", "--skip-rows 17 18", {"skip_rows": [17, 18]}),
    "a counter": (BARE.to_csv(index_label="Durchgang"), "--time", {"time": "Durchgang"}),
    "an id": (FRAME.assign(id=range(14)).to_csv(), "--columns", {"columns": NAMES}),
    "a campaign": (FRAME.assign(on=["x", "y"] * 7).to_csv(), "--columns", {"columns": NAMES}),
    "parts": (PARTS.to_csv(index=False), "--time year", {"time": ["year", "month", "day"]}),
    "two dates": (FRAME.assign(end_date=DATES).to_csv(), "--time", {"time": "date"}),
    "steps shuffled": (
        LABELLED.sample(14, random_state=0).to_csv(index_label="t"),
        "--time",
        {"time": "t"},
    ),
    "long, with a cost": (LONG.assign(cost=1.5).to_csv(), "--value", {"value": "rate"}),
}


@pytest.mark.parametrize("form", TOLD)
def test_a_form_that_needs_an_option_names_it(form):
    content, advice, options = TOLD[form]
    with pytest.raises(ValueError, match=advice):
        read(content)
    table = read(content, **options)
    assert (table.names, table.values.tolist()) == (NAMES, VALUES.tolist())


def test_the_row_labels_of_r_shift_no_name():
    content = LABELLED.to_csv(index_label=False)
    with pytest.raises(ValueError, match="start the header with a separator"):
        read(content, columns=NAMES)
    np.testing.assert_array_equal(read("," + content).values, VALUES)


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("index", [True, False])
def test_a_first_row_of_numbers_is_the_header_or_not_as_the_user_says(index, separator):
    saving = {"index": index, "sep": separator, "decimal": "," if separator == ";" else "."}
    content = FRAME.to_csv(header=False, **saving)
    with pytest.raises(ValueError, match=r"--header 1.*--header 0"):
        read(content)
    np.testing.assert_array_equal(read(content, header=0).values, VALUES)
    np.testing.assert_array_equal(read(content, header=1).values, VALUES[:, 1:])


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1", "2"], ["007", "7", "07"], ["9.99", "-10%", "control"], ["NA", "null", "None"],
        ["mean", "median", "Total"], ["T", "day", "id"], ["May", "June", "April"],
    ],
    ids=" ".join,
)  # fmt: skip
def test_a_name_alone_drops_no_arm(names):
    frame = FRAME.set_axis(names, axis=1)
    for content in (frame.to_csv(), frame.reset_index(drop=True).to_csv(index_label="step")):
        table = read(content)
        assert (table.names, table.values.tolist()) == (names, VALUES.tolist())
    long = frame.reset_index().melt("date", var_name="arm").to_csv(index=False)
    assert read(long, arm="arm").names == names


@pytest.mark.parametrize(
    ("layout", "step"),
    [
        *((layout, "D") for layout in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d")),
        *((layout, "D") for layout in ("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %b %Y")),
        *((layout, "MS") for layout in ("%b-%y", "%Y-%m", "%B %Y", "%m/%Y", "%d/%m/%Y")),
        *((layout, "7h") for layout in ("%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S+01:00")),
        ("%d.%m.%Y,%H:%M", "7h"),
        ("%G-W%V", "W"),
        ("%H:%M", "h"),
        ("day %d", "h"),
    ],
)
def test_descending_times_are_reversed(layout, step):
    times = pd.date_range("2023-12-24", periods=14, freq=step)
    if layout == "day %d":
        times = pd.date_range("2024-01-01", periods=14)
    frame = FRAME.set_axis(times.strftime(layout).rename("date"))[::-1]
    if layout.endswith(",%H:%M"):
        frame.index = frame.index.str.split(",", expand=True).set_names(["date", "time"])
    np.testing.assert_array_equal(read(frame.to_csv()).values, VALUES)


@given(st.lists(st.floats(-1e99, 1e99), min_size=2, max_size=20), st.sampled_from(".,"))
def test_every_float_comes_back_exactly(tmp_path_factory, values, decimal):
    path = tmp_path_factory.mktemp("floats") / "t.csv"
    pd.DataFrame({"a": values, "b": 0.5}).to_csv(path, sep=";", decimal=decimal)
    assert read_table(path, skip_rows=[]).values[0].tolist() == values


@pytest.mark.parametrize("name", ["é", "Ünï", "a–b", "支付", "Ã©", "°C", "½"])
def test_valid_utf8_is_never_taken_for_another_encoding(name):
    for other in ("b", "bb"):  # an even number of bytes may pass for UTF-16
        assert read(f"{name},{other}\n0.5,1\n").names == [name, other]


def test_another_encoding_is_refused_until_it_is_named():
    content = "Ѓ,b\n0.5,1\n".encode("cp1251")
    with pytest.raises(ValueError, match="--encoding"):
        read(content)
    assert read(content, encoding="cp1251").names == ["Ѓ", "b"]


def test_a_long_file_is_the_same_across_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 1)
    values = np.random.default_rng(1).integers(0, 9, (2, 1500)).astype(float)
    values[:, 1490] = 0.5  # the only sign of the decimal mark
    rows = [f"{t};{a:g};{b:g}".replace(".", ",") for t, (a, b) in enumerate(values.T)]
    table = read("\n".join(["t;a;b", *rows[:299], *[""] * 700, *rows[299:], "Total;1;1"]))
    np.testing.assert_array_equal(table.values, values)
    assert table.place(1, 1490) == "row 2192, arm 'b'"


def test_long_form_with_numbered_arms_and_coins():
    coins = np.random.default_rng(2).integers(0, 2, (2, 30))
    rows = [f"{t},{k},{coins[k, t]}" for t in range(30) for k in range(2)]
    content = "\n".join(["t,machine,click", *rows])
    with pytest.raises(ValueError, match="the times in column 't' repeat"):
        read(content)
    np.testing.assert_array_equal(read(content, arm="machine", value="click").values, coins)


@pytest.mark.parametrize("names", [["Market 1", "Decoder 2", "Novel 3"], ["3.5", "4.1", "v5"]])
def test_long_form_with_names_like_dates_or_numbers(names):
    table = read(
        LONG.replace(dict(zip(NAMES, names, strict=True))).to_csv(index=False), arm="route"
    )
    assert table.names == names
    np.testing.assert_array_equal(table.values, VALUES)


def test_details_of_an_export_and_numbers_as_names():
    assert read("Period,2024\na,b\n0.5,0.1\n0.2,0.3\n0.1,0.1\n").names == ["a", "b"]
    assert read("when,1,2\n2024-01-01,0.5,0.1\n2024-01-02,0.6,0.2\n").names == ["1", "2"]
    assert read("w,a,b\nMon,1,2\nTue,2,1\nTotal 2024,3,3\n").values.shape == (2, 2)


def test_options_choose_and_order_the_arms():
    np.testing.assert_array_equal(read(CLEAN, columns=[4, "card"]).values, VALUES[[2, 0]])
    content = LONG.assign(cost=1.5).to_csv(index=False)
    table = read(content, arm="route", value="rate", columns=["crédit €", "card"])
    np.testing.assert_array_equal(table.values, VALUES[[2, 0]])
    assert read("day,night\n3,1\n2,5\n", time=False).names == ["day", "night"]


def test_arms_whose_names_suggest_something_else_are_kept():
    names = ["first", "second", "trial", "no", "option"]
    coins = np.random.default_rng(3).integers(0, 2, (14, 5))
    assert read(pd.DataFrame(coins, DATES, names).to_csv()).names == names
    assert read(BARE.to_csv(), time=False).names == NAMES


def test_arms_of_one_name_stay_apart():
    assert read("a,a\n0.5,0.25\n").names == ["a (column 1)", "a (column 2)"]


@pytest.mark.parametrize(
    ("missing", "expected"),
    [("drop", [[3, 7], [4, 9]]), ("previous", [[3, 5, 7], [4, 4, 9]]),
     ("zero", [[0, 3, 5, 7], [2, 4, 0, 9]])],
)  # fmt: skip
def test_missing_values_are_filled_in_the_order_of_time(missing, expected):
    table = read("t,a,b\n4,7,9\n3,5,n/a\n2,3,4\n1,,2\n", missing=missing)
    assert table.values.tolist() == expected
    assert "missing value" in repr(table)


def workbook(rows, more_sheets=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name in more_sheets:
        book.create_sheet(name).append([name])
    book.save("t.xlsx")
    return "t.xlsx"


def test_a_workbook_gives_the_clean_table():
    rows = [[day.to_pydatetime(), *row] for day, row in zip(DATES, VALUES.T, strict=True)]
    table = read_table(workbook([[], ["Routes"], [], ["date", *NAMES], *rows[::-1]]))
    assert table.names == NAMES
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.place(0, 13) == "row 5, arm 'card'"


def test_a_workbook_with_midnight_among_its_hours():
    start = datetime.datetime(2024, 1, 1)
    rows = [[start + datetime.timedelta(hours=12 * t), t / 8, 0.5] for t in (2, 1, 0)]
    assert read_table(workbook([["when", "a", "b"], *rows])).values[0].tolist() == [0, 0.125, 0.25]


def test_a_workbook_in_doubt():
    with pytest.raises(ValueError, match=r"row 3, arm 'b'.*--missing"):
        read_table(workbook([["a", "b"], [0.5, 1], [2, "#DIV/0!"]]))
    typed = workbook([["a", "b"], [1.234, "1,234"]])
    with pytest.raises(ValueError, match=r"row 2, column 'b'.*--decimal"):
        read_table(typed)
    assert read_table(typed, decimal=",").values.tolist() == [[1.234], [1.234]]
    assert read_table(workbook([["a", "b"], [0.5, 1]], ["Read me"])).names == ["a", "b"]
    several = workbook([["a", "b"], [0.5, 1]], ["2024"])
    with pytest.raises(ValueError, match=r"'Sheet', '2024'.*--sheet"):
        read_table(several)
    assert read_table(several, sheet="Sheet").names == ["a", "b"]
