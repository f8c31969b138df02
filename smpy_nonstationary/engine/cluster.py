"""Spreads chunks over a Dask cluster. Dask is an optional extra."""

import contextlib
from collections.abc import Iterator

import joblib


@contextlib.contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask: install this package with its extra, as in "
            'pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler {address}: no Dask scheduler answers ({error})") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
