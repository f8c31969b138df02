"""A table with a row for each arm is never read with its steps as arms."""

import numpy as np
import pandas as pd
import pytest

from smpy_nonstationary.tables.reader import read_table
from tests.tables.test_table import read

NAMES = ["Aruba", "Chad", "Peru"]
VALUES = np.random.default_rng(0).integers(100, 999, (3, 12)) / 10
YEARS = list(range(2001, 2013))
MONTHS = pd.date_range("2024-01-01", periods=12, freq="MS")
HEADERS = {
    "years": YEARS,
    "years as floats": np.array(YEARS, float),
    "steps": list(range(12)),
    **{form: [form.format(year) for year in YEARS] for form in
       ("{0} [YR{0}]", "X{}", "FY{}", "sales_{}", "{}-Q1")},
    **{form: [form.format(step) for step in range(1, 13)] for form in ("Week {}", "t{}", "V{}")},
    **{form: MONTHS.strftime(form) for form in
       ("%Y-%m-%d", "%d/%m/%Y", "%b", "%b-%y", "%Y%m%d", "X%Y.%m.%d", "%m:00")},
}  # fmt: skip


def frame(header=YEARS, values=VALUES):
    return pd.DataFrame(values, NAMES, header)


def assert_is_transposed(content, names=NAMES, values=VALUES, **options):
    with pytest.raises(ValueError, match=r"each row seems to be an arm.*\(--transpose\)"):
        read(content, **options)
    table = read(content, transpose=True, **options)
    assert table.names == names
    np.testing.assert_array_equal(table.values, values)
    return table


@pytest.mark.parametrize("corner", ["", "date"])
@pytest.mark.parametrize("header", HEADERS)
def test_every_header_of_steps_is_recognised(header, corner):
    told = {"header": 1} if header == "years as floats" and not corner else {}
    assert_is_transposed(frame(HEADERS[header]).to_csv(index_label=corner), **told)
    whole = (10 * VALUES).round().astype(int)
    falling = frame(HEADERS[header], whole).iloc[:, ::-1]
    assert_is_transposed(falling.to_csv(index_label=corner), values=whole, **told)


def test_with_no_header_or_no_names():
    assert_is_transposed(frame().to_csv(header=False), header=0)
    assert_is_transposed(frame().assign(country=NAMES).to_csv(index=False))
    assert_is_transposed(frame(MONTHS).to_csv(index=False), ["row 2", "row 3", "row 4"])
    assert_is_transposed(frame().to_csv(index=False), ["row 2", "row 3", "row 4"])
    assert_is_transposed(frame().set_axis([7, 8, 9]).to_csv(), ["7", "8", "9"])
    by_id = frame().set_axis([7, 8, 9]).to_csv(index_label="id")
    with pytest.raises(ValueError, match="--arm"):
        read(by_id, transpose=True)
    assert read(by_id, transpose=True, arm="id").names == ["7", "8", "9"]
    flat = np.random.default_rng(1).random((2, 40))
    bare = pd.DataFrame(flat)
    assert_is_transposed(bare.to_csv(header=False, index=False), ["row 1", "row 2"], flat, header=0)
    assert_is_transposed(bare.to_csv(), ["0", "1"], flat)


def test_a_header_of_numbers_never_becomes_an_arm():
    content = frame(np.arange(12) ** 2 / 2).to_csv(index_label="dose")
    with pytest.raises(ValueError, match=r"--header 1\)"):
        read(content)
    assert_is_transposed(content, header=1)
    assert read(content, transpose=True).names == NAMES


def test_more_arms_than_years():
    values = np.random.default_rng(2).integers(0, 99, (20, 4))
    names = [f"shop {letter}" for letter in "abcdefghijklmnopqrst"]
    content = pd.DataFrame(values, names, YEARS[:4]).to_csv(index_label="shop")
    assert_is_transposed(content, names, values)


def test_an_export_with_titles_codes_gaps_and_totals():
    export = frame(HEADERS["{0} [YR{0}]"]).astype(object).assign(Total=VALUES.sum(axis=1))
    export.iloc[1, 2] = ".."
    export = export.rename_axis("Country").reset_index()
    export.insert(1, "Updated", MONTHS[:3])
    export.insert(0, "Series", "GDP")
    export.insert(2, "Code", ["ABW", "TCD", "PER"])
    content = "Indicators\n\n" + export.to_csv(index=False, sep=";")
    table = assert_is_transposed(content, values=np.delete(VALUES, 2, axis=1), missing="drop")
    assert table.place(2, 5) == "row 6, arm 'Peru'"
    with pytest.raises(ValueError, match="row 5, arm 'Chad': the value is missing"):
        read(content, transpose=True)
    table = read(content, transpose=True, arm="Code", columns=["PER", "ABW"])
    np.testing.assert_array_equal(table.values, VALUES[[2, 0]])


def test_a_pivot_with_subtotals_across_the_top():
    pivot = frame(MONTHS.strftime("%b %Y"))
    pivot.insert(6, "H1 Total", VALUES[:, :6].sum(axis=1))
    pivot["Grand Total"] = VALUES.sum(axis=1)
    pivot.loc["Grand Total"] = pivot.sum()
    assert_is_transposed(pivot.to_csv(index_label="Row Labels"))


def test_arms_that_are_named_by_years_stay_arms():
    vintages = pd.DataFrame(VALUES.T, columns=YEARS[:3])
    for content in (
        vintages.set_axis(MONTHS).to_csv(),
        vintages.set_axis(MONTHS.strftime("%b")).to_csv(),
        vintages.to_csv(index=False),
    ):
        np.testing.assert_array_equal(read(content).values, VALUES)
    np.testing.assert_array_equal(read(frame().to_csv(), transpose=False).values, VALUES.T)


def test_a_table_whose_times_run_down_is_not_transposed():
    with pytest.raises(ValueError, match="leave out transpose"):
        read(frame(MONTHS).T.to_csv(), transpose=True)
    with pytest.raises(ValueError, match=r"--time 1\) has no effect"):
        read(frame().to_csv(), transpose=True, time=1)


@pytest.mark.parametrize("header", [YEARS, MONTHS, MONTHS.to_period()], ids=lambda h: str(h[0]))
def test_a_dataframe(header):
    with pytest.raises(ValueError, match="transpose=True"):
        read_table(frame(header))
    table = read_table(frame(header).iloc[:, ::-1], transpose=True)
    assert (table.names, table.values.tolist()) == (NAMES, VALUES.tolist())
