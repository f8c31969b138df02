import os
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.helpers import ROOT

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures_in(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs_of(notebook))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_with_its_figures_and_still_draws_them(path, monkeypatch):
    monkeypatch.setenv("QUICK", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, as_version=4)
    committed = pictures_in(notebook)
    assert not [output for output in outputs_of(notebook) if output.get("name") == "stderr"]
    nbclient.execute(notebook)
    assert pictures_in(notebook) == committed > 0
