"""Argument parsing and printing. The work is done in `studies`."""
