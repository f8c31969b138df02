"""The flags of `compare`. Like the rest of the parser, this imports nothing heavy."""

import argparse
import re

from .feedback_flags import add_feedback_flags
from .numbers import whole_number


def add_compare_flags(parser: argparse.ArgumentParser) -> None:
    # argparse has no public way to let a value such as the arm -10% start with a dash.
    parser._negative_number_matcher = re.compile(r"-[^-]")
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="a log, counts, or a table of every arm's values: CSV, TSV, xlsx, Parquet or JSON "
        "lines, compressed or not",
    )

    group = parser.add_argument_group("which columns, by name or by position from 1")
    add = group.add_argument
    add("--arm", metavar="NAME", help="names the arms of a log, of counts or of a long table")
    add("--reward", metavar="NAME", help="a log's rewards, with a row for each decision")
    add(
        "--success-value",
        nargs="+",
        action="extend",
        metavar="OUTCOME",
        help="the outcomes in a log's --reward column that count as 1, such as CHARGED",
    )
    add("--successes", metavar="NAME", help="of counts, such as conversions")
    add("--trials", metavar="NAME", help="of counts, such as impressions")
    add("--value", metavar="NAME", help="a long table's values, with every arm at every time")
    add("--columns", nargs="+", action="extend", metavar="NAME", help="the arms to compare")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--time",
        action="append",
        metavar="NAME",
        help="the time column; give it again for each shorter part, such as a month after its year",
    )
    add("--no-time", dest="time", action="store_const", const=False, help="there is none")

    add_feedback_flags(parser)

    add = parser.add_argument_group("what the values mean").add_argument
    add(
        "--noise",
        help="take a table's values as means under bernoulli, gaussian:SIGMA, student:DF,SCALE, "
        "pareto:SHAPE,SCALE or none (default: replay them as recorded rewards)",
    )
    add(
        "--stretch",
        type=whole_number,
        metavar="STEPS",
        help="steps that each row lasts; needs --noise",
    )
    add("--lower-is-better", action="store_true", help="for costs, delays and failure rates")
    add("--clip", type=float, nargs=2, metavar=("LOW", "HIGH"), help="limit the values")
    add("--variation-budget", type=float, metavar="V", help="in place of the estimate")

    add = parser.add_argument_group("where the file leaves a doubt").add_argument
    add(
        "--missing",
        choices=("drop", "previous", "zero"),
        help="drop the step or row, repeat the arm's previous value, or count 0",
    )
    add(
        "--transpose",
        action=argparse.BooleanOptionalAction,
        help="each row is an arm, and each column a step; or not, though it seems so",
    )
    add("--order", choices=("time", "file"), help="sort the rows by time, or keep their order")
    add("--header", type=whole_number, metavar="ROW", help="the header's row, from 1; 0 for none")
    add(
        "--skip-rows",
        type=whole_number,
        nargs="*",
        action="extend",
        metavar="ROW",
        help="rows to omit",
    )
    add("--separator", metavar="CHARACTER", help="between cells; `tab` for a tab")
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--sheet", metavar="NAME", help="of a workbook")
