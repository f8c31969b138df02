"""Numbers as people type them. Like the rest of the parser, this imports nothing heavy."""

import argparse
from decimal import Decimal, InvalidOperation

_MOST_DIGITS = 100  # 1e999999999 would take minutes to write out


def whole_number(text: str) -> int:
    """The `type` of a flag that takes an integer. Every digit of a long seed is kept.

    >>> whole_number("1e4"), whole_number("10_000"), whole_number("2.5e3"), whole_number("-1")
    (10000, 10000, 2500, -1)
    """
    try:
        value = Decimal(text)
        if value.is_finite() and value.adjusted() < _MOST_DIGITS and value == int(value):
            return int(value)
    except InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(f"must be a whole number, such as 10000 or 1e4, not {text!r}")


def number_or_text(text: str) -> int | float | str:
    """An integer if `text` is whole, a float if it is another number, and otherwise itself."""
    try:
        return whole_number(text)
    except argparse.ArgumentTypeError:
        try:
            return float(text)
        except ValueError:
            return text
