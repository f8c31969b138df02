"""The papers' experiments. Each fills in its section of the report, and returns its figure.

An experiment's docstring is the title and the introduction of its section.
"""
