"""Runs a configuration: checks it, splits it into chunks, plays them and gathers results."""
