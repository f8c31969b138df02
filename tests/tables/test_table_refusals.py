"""A doubt gives one message, which names the place and an option that does settle it."""

import pytest

from smpy_nonstationary.tables.column import LIMITS
from smpy_nonstationary.tables.reader import read_table
from smpy_nonstationary.utils.ram import TooLargeError
from tests.tables.test_table import read

HALVES = "0.5,0.25\n" * 400

# The file, what the message holds, the option that it offers, and the first arm then.
DOUBTS = [
    ("a,b\n1,2\n3,\n", "row 3, arm 'b'", {"missing": "drop"}, [1]),
    ("a,b\nn/a,n/a\n3,4\n", "row 2, arm 'a'", {"missing": "zero"}, [0, 3]),
    ("a,b\n-,-\n3,4\n5,1\n", "row 2, arm 'a'", {"missing": "drop"}, [3, 5]),
    ("a,b\n,2\n3,4\n5,6\n", "row 2, arm 'a'", {"missing": "drop"}, [3, 5]),
    ("a,b\n1,2\n3,x\n", "row 3, column 'b'", {"skip_rows": [3]}, [1]),
    ("a,b\n1,2\n1_0,4\n5,6\n", "row 3, column 'a'", {"skip_rows": [3]}, [1, 5]),
    ("a,b\n1,2\na,b\n5,6\n7,1\n", "row 3, column 'a'", {"skip_rows": [3]}, [1, 5, 7]),
    (",a,b\n2024,1,2\n2023,5,6\n", "column 1", {"order": "time"}, [5, 1]),
    (",a,b\n2,5,1\n0,1,2\n1,3,6\n3,7,1\n", "column 1", {"order": "time"}, [1, 3, 5, 7]),
    (",a,b\n0,5,1\n1,1,2\n2,3,6\nMax,5,6\n", "row 5, column 1", {"skip_rows": [5]}, [5, 1, 3]),
    ("a;b\n1.234;2\n", "row 2, column 'a'", {"decimal": ","}, [1234]),
    ('a,b\n"1,234",2\n', "row 2, column 'a'", {"decimal": ","}, [1.234]),
    ("0,1\n1,1\n0,0\n", "row 1", {"header": 0}, [0, 1, 0]),
    ("old,new\na,b\n1,2\n3,1\n", "row 2", {"header": 2}, [1, 3]),
    ("a,b\n1,2\n3,1\n2,2\n1,1\n7,6\n", "row 6", {"skip_rows": [6]}, [1, 3, 2, 1]),
    ("a,b\n1,2\n3,1\n2,2\n1,1\n7,6\n", "row 6", {"skip_rows": []}, [1, 3, 2, 1, 7]),
    ("week,a,b\n51,1,0\n52,2,0\n1,3,0\n2,4,0\n", "row 4, column 'week'", {"order": "file"},
     [1, 2, 3, 4]),
    ("d,a,b\n01/02/2024,1,0\n02/01/2024,2,0\n", "column 'd'", {"date_format": "%m/%d/%Y"}, [1, 2]),
    ("d,a,b\n2024-01-01,1,0\n,2,0\n2024-01-03,3,0\n", "row 3", {"skip_rows": [3]}, [1, 3]),
    ("t,arm,x\n1,a,1\n1,b,2\n2,a,3\n3,a,5\n3,b,6\n", "step 2, arm 'b'", {"missing": "drop"},
     [1, 5]),
]  # fmt: skip


@pytest.mark.parametrize(("content", "place", "settled", "expected"), DOUBTS)
def test_a_doubt_is_settled_by_the_option_that_it_names(content, place, settled, expected):
    with pytest.raises(ValueError, match=place) as raised:
        read(content)
    ((keyword, value),) = settled.items()
    assert f"{keyword}={value!r} (--{keyword.replace('_', '-')}" in str(raised.value)
    assert read(content, **settled).values[0].tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("0.5,oops\n0.1,0.2\n0.3,0.4\n", "--header 0"),
        ("d,a,b\n2024-01-01,1,0\n2024-02-31,2,0\n2024-03-01,1,1\n", "row 3, column 'd'"),
        ("t,arm,x\n1,a,1\n1,b,2\n1,a,3\n", "row 4, column 'arm': 'a' has two rows"),
        ("".join(f"{i // 2},{i % 2},0.{i}\n" for i in range(20)), "--header 0"),
        ("a,b\n", "no rows of data"),
        ("a,b\nx,y\n", "no column holds an arm's numbers"),
        ("a;b\n0.5;1\n0,5;1\n", "row 3, column 'a'.*decimal mark"),
        ("a,b\n5%,7%\n6%,8\n", "'5%' is not in the unit of '8' in column 'b'"),
        ("a,b\n$5,€7\n", "row 2, column 'b'.*unit"),
        ("a,b,c\n1,2,3 ms\n4,1,6 ms\n", "row 2, column 'c'.*unit"),
        ("a,b,c\n3 ms,1,2\n6 ms,4,1\n", "row 2, column 'a'.*unit"),
        ("a,b\n" + "0,5,0,7\n0,6,0,1\n" * 3, "column 3 has numbers and no name"),
        ("a,b,c\n1,2,\n3,1,\n", "'c' has too few values.*--columns"),
        ("a,b\n1,1e999\n", "row 2, column 'b'.*too large"),
        ("a,b\n" + HALVES + "1,2,3\n", "row 402"),
        ("a,b\n" + HALVES + "1,2,3,4,5\n", "row 402"),
        ('a,b,c\n1,2,"5 inch\n3,4,x\n5,6,7"\n1,1,y\n', "row 2.*quote"),
        ("a,b\n" + HALVES + '"1,2\n', "row 402.*quote"),
        ("a,b\n1,2\x005\n", "NUL"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as"),
        ("name,2024-01,2024-02,2024-03\na,1,2,3\nb,3,1,2\n", "--transpose"),
        ("t,who,x,y\n1,a,0.1,0.2\n1,b,0.2,0.3\n2,a,0.1,0.5\n2,b,0.4,0.1\n", "--value"),
        ("t,arm,x\n1,a,1\n2,b,0\n3,a,1\n4,b,1\n", "one arm only"),
    ],
)
def test_a_faulty_file_is_refused(content, message):
    with pytest.raises(ValueError, match=f"(?s)^t.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    "options",
    [
        {"sheet": "one"}, {"order": "time"}, {"date_format": "%Y"}, {"skip_rows": [9]},
        {"header": 9}, {"columns": ["c"]}, {"columns": "a"}, {"missing": "guess"},
        {"decimal": ";"}, {"encoding": "none"}, {"separator": "::"},
    ],
    ids=str,
)  # fmt: skip
def test_an_option_that_is_wrong_or_would_be_ignored_is_an_error(options):
    with pytest.raises(ValueError, match="--" + next(iter(options)).replace("_", "-")):
        read("a,b\n0.5,1\n0.25,0\n", **options)


@pytest.mark.parametrize("limit", LIMITS)
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(monkeypatch, limit):
    monkeypatch.setitem(LIMITS, limit, 1)
    monkeypatch.setattr("pandas.read_csv", None)
    with pytest.raises(TooLargeError, match=f"more than 1 {limit}"):
        read("a,b\n0.5,1\n")


def test_a_column_of_hours_orders_the_rows_within_a_day(tmp_path):
    rows = [f"2024-01-0{d},{h},{d * 100 + h}.5,0.{d}" for d in (3, 2, 1) for h in (0, 6, 12, 18)]
    (tmp_path / "hours.csv").write_text("\n".join(["Date,Hour,A,B", *rows]))
    first = read_table(tmp_path / "hours.csv", columns=["A", "B"]).values[0].tolist()
    assert first == [d * 100 + h + 0.5 for d in (1, 2, 3) for h in (0, 6, 12, 18)]


def test_the_comment_sign_of_a_numpy_header_is_no_name(tmp_path):
    (tmp_path / "numpy.txt").write_text("# A B\n0.5 0.25\n0.1 0.75\n0.3 0.5\n")
    table = read_table(tmp_path / "numpy.txt")
    assert (table.names, table.values[0].tolist()) == (["A", "B"], [0.5, 0.1, 0.3])
