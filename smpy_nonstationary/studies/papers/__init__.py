"""The papers' experiments. Each draws its figures and returns its section of the report."""
