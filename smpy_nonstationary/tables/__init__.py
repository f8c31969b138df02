"""Reads a user's CSV, TSV or xlsx file into a `Table`. `reader` is the way in."""
