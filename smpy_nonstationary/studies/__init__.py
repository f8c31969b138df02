"""Whole jobs, from a configuration to the files in an output folder."""
