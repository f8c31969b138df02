"""The flags that delay or batch the rewards."""

import argparse

from .numbers import whole_number


def add_feedback_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("when rewards come (default: before the next decision)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--batch", type=whole_number, metavar="SIZE", help="together, after so many decisions")
    add("--delay", type=whole_number, metavar="STEPS", help="each one so many decisions late")
