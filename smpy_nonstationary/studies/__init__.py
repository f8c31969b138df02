"""Whole studies, from a configuration to the files in an output folder."""
