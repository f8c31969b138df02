"""DataFrames, arrays and gzipped files give the table that the plain file gives."""

import gzip
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from smpy_nonstationary.tables.column import LIMITS
from smpy_nonstationary.tables.reader import Table, read_table
from smpy_nonstationary.utils.ram import TooLargeError
from tests.tables.test_table import BARE, CLEAN, DATES, FRAME, LONG, NAMES, VALUES, read

FILE_OPTIONS = {"header": 1, "separator": ";", "encoding": "ascii", "sheet": "x", "decimal": ","}
STEPS = np.arange(14)
FRAMES = {
    "dates": FRAME,
    "no index": BARE,
    "a column of dates": FRAME.reset_index()[::-1],
    "shuffled": FRAME.sample(frac=1, random_state=0),
    "a time zone": FRAME.set_axis(pd.date_range("2024-10-27", periods=14, freq="30min", tz="CET"))[
        ::-1
    ],
    "periods": FRAME.to_period("D")[::-1],
    "durations": FRAME.set_axis(pd.to_timedelta(STEPS, "h"))[::-1],
    "filtered": BARE.set_axis(STEPS**2),
    "an index with any name": BARE.set_axis(pd.Index(0.5 * STEPS, name="dose")),
    "an index of text": BARE.set_axis(list("qwertzuiopasdf")),
    "two levels": BARE.set_index([pd.Index(STEPS // 5, name="site"), DATES]),
    "two levels of columns": pd.concat({"rate": FRAME}, axis=1),
    "nullable": FRAME.convert_dtypes(),
    "arrow": FRAME.reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "categories": FRAME.astype("category"),
    "decimals": FRAME.map(lambda value: Decimal(str(value))),
    "objects": FRAME.astype(object),
    "text": FRAME.map("${:.2f}".format),
    "a remark": FRAME.assign(remark="two\nlines"),
    "long": LONG,
    "long, categorical": LONG.astype({"route": "category"}),
    "long, indexed by time": LONG.set_index("date"),
    "long, indexed by both": LONG.set_index(["route", "date"]),
    "stacked": FRAME.stack(),
    "stacked with no names": BARE.stack(),
    "unstacked": BARE.unstack(),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_dataframe_gives_the_table(form):
    before = FRAMES[form].copy()
    table = read_table(FRAMES[form])
    assert (table.names, table.source) == (NAMES, "the DataFrame")
    np.testing.assert_array_equal(table.values, VALUES)
    assert FRAMES[form].equals(before)


def test_every_dtype_is_read_exactly():
    columns = {
        "single": np.float32([0.1, 1e-30]),
        "flag": [True, False],
        "count": np.uint8([255, 0]),
        "delay": pd.to_timedelta([1500, 20], "ms"),
    }
    expected = [columns["single"].tolist(), [1, 0], [255, 0], [1.5, 0.02]]
    assert read_table(pd.DataFrame(columns), transpose=False).values.tolist() == expected


@pytest.mark.parametrize("dtype", [float, "Int64", object])
def test_a_row_of_nan_is_a_step_with_missing_values(dtype):
    frame = pd.DataFrame({"a": [1, None, 3, 2], "b": [4, None, 6, 1]}, dtype=dtype)
    with pytest.raises(ValueError, match=r"row 2, arm 'a'.*missing="):
        read_table(frame)
    assert read_table(frame, missing="previous").values.tolist() == [[1, 1, 3, 2], [4, 4, 6, 1]]


def test_the_options_of_a_dataframe():
    assert read_table(FRAME, columns=[3, "card"]).names == ["crédit €", "card"]
    by_label = read_table(pd.DataFrame(VALUES.T), columns=[2, 1])
    np.testing.assert_array_equal(by_label.values, VALUES[[2, 1]])
    np.testing.assert_array_equal(read_table(BARE, skip_rows=[1]).values, VALUES[:, 1:])
    np.testing.assert_array_equal(read_table(FRAME[::-1], order="file").values, VALUES[:, ::-1])
    long = read_table(LONG.assign(cost=1.5), time="date", arm="route", value="rate")
    np.testing.assert_array_equal(long.values, VALUES)
    typed = pd.DataFrame({"a": ["1,234"], "b": [1.234]})
    assert read_table(typed, decimal=",").values.tolist() == [[1.234], [1.234]]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        *((source, {name: value}, f"{name}.* has no effect")
          for source in (FRAME, VALUES)
          for name, value in FILE_OPTIONS.items()),
        (VALUES, {"time": 1}, "has no effect"),
        (VALUES, {"columns": [3]}, "is no arm"),
        (BARE, {"skip_rows": [15]}, "past the last row"),
        (BARE[:0], {}, "empty"),
        (BARE.sort_values("card"), {}, "the index.*out of order"),
        (BARE.replace(VALUES[1, 2], np.inf), {}, "row 3, column 'bank transfer'"),
        (pd.DataFrame(VALUES).stack(), {}, "--arm NAME --value NAME"),
        (pd.DataFrame(np.zeros((2, 50))), {}, "transpose=True"),
        (VALUES.T, {}, r"14 arms and 3 steps.*transpose=True"),
        (VALUES, {"transpose": True}, "14 arms and 3 steps"),
        (VALUES[:, :3], {}, "3 arms and 3 steps"),
        (VALUES[0], {}, r"\(nbArms, horizon\)"),
        (VALUES + 1j, {}, r"\(nbArms, horizon\)"),
        ([[1, 2, 3], [4, 5]], {}, r"\(nbArms, horizon\)"),
        ({"a": [1, 2]}, {}, r"\(nbArms, horizon\)"),
        ([[1, 2, np.inf], [4, 5, 6]], {}, "step 3, arm 0.*inf"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)  # fmt: skip
def test_what_cannot_be_honoured_is_refused(source, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(source, **options)


def test_an_array_has_a_row_for_each_arm():
    table = read_table(VALUES)
    assert "Each row of the array is an arm" in repr(table)
    assert not np.shares_memory(table.values, VALUES)
    for same in (table, read_table(VALUES.tolist()), read_table(VALUES.T, transpose=True)):
        np.testing.assert_array_equal(same.values, VALUES)
    np.testing.assert_array_equal(read_table(VALUES, columns=[2, "arm 0"]).values, VALUES[[2, 0]])


@pytest.mark.parametrize("wrap", [lambda array: array, list], ids=["array", "list of arrays"])
def test_a_masked_value_is_never_data(wrap):
    masked = np.ma.masked_equal([[1, -999, 3, 2], [4, 5, 6, 1]], -999)
    with pytest.raises(ValueError, match=r"values\[0, 1\] is masked"):
        Table(wrap(masked), ["a", "b"])
    with pytest.raises(ValueError, match="step 2, arm 'arm 0': the value is missing"):
        read_table(wrap(masked))
    assert read_table(wrap(masked), missing="drop").values.tolist() == [[1, 3, 2], [4, 6, 1]]


def test_a_gzipped_file():
    halves = gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode())
    np.testing.assert_array_equal(read(halves).values, VALUES)
    for damaged in (halves[:-20], halves[:30] + b"xx" + halves[32:]):
        with pytest.raises(ValueError, match="file is damaged"):
            read(damaged)


@pytest.mark.parametrize("limit", ["bytes", "cells"])
def test_the_limits_apply_to_the_unpacked_size(monkeypatch, limit):
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 5000)
    monkeypatch.setitem(LIMITS, limit, 10 * len(packed))
    with pytest.raises(TooLargeError, match="the limit"):
        read(packed)


@pytest.mark.parametrize("name", ["t.csv.bz2", "t.csv.xz", "t.zip"])
def test_other_packed_files(name):
    FRAME.to_csv(name)
    if name.endswith("zip"):
        with zipfile.ZipFile(name, "a") as archive:
            archive.writestr("__MACOSX/._t", "x")
    np.testing.assert_array_equal(read_table(name).values, VALUES)


def test_parquet_with_and_without_pyarrow(monkeypatch):
    FRAME[::-1].to_parquet("t.parquet")
    np.testing.assert_array_equal(read_table("t.parquet").values, VALUES)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read_table("t.parquet")


@pytest.mark.parametrize("saving", [{"lines": True}, {"indent": 2}], ids=["lines", "array"])
def test_json(saving):
    content = LONG.to_json(orient="records", date_format="iso", **saving)
    table = read(content)
    assert (table.names, table.values.tolist()) == (NAMES, VALUES.tolist())
    with pytest.raises(ValueError, match=r"not JSON.*line \d"):
        read(content[:-9])
