"""The flags of `compare` give `read_table` the keywords that they stand for."""

import pytest

from smpy_nonstationary.cli.parser import make_parser


@pytest.mark.parametrize(
    ("flags", "name", "expected"),
    [
        ("--columns -10% 0% -x --seed 1", "columns", ["-10%", "0%", "-x"]),
        ("--success-value CHARGED -1", "success_value", ["CHARGED", "-1"]),
        ("--time year --time month", "time", ["year", "month"]),
        ("--no-time", "time", False),
        ("--clip -1e3 5", "clip", [-1000, 5]),
    ],
)
def test_a_flag_gives_its_keyword(flags, name, expected):
    assert vars(make_parser().parse_args(["compare", "t.csv", *flags.split()]))[name] == expected
