"""Random problems and grids, through the commands."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from tests.helpers import ROOT, assert_is_a_picture

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.GridEdgeWarning")


def test_the_shipped_configuration_gives_the_notebooks_table(monkeypatch):
    monkeypatch.setenv("QUICK", "1")
    cells = nbformat.read(ROOT / "notebooks/new_policy.ipynb", as_version=4).cells
    code, made = [cell.source for cell in cells if cell.cell_type == "code"], {}
    exec("\n".join(code[:3]), made)
    lines = [line for cell in code if "class " not in cell for line in cell.splitlines() if line]
    assert len(lines) < 40

    size = ["--horizon", str(made["T"]), "--repetitions", str(made["N"])]
    assert main(["tune", "new_policy", *size]) == 0
    out = Path("output/new_policy_tuned")
    assert (out / "table.tex").read_text() == made["results"].to_latex()
    assert sn.Results.load(out / "results.h5").summary().equals(made["results"].summary())
    trials = pd.read_csv(out / "trials.csv")
    assert trials["best"].tolist() == made["tuned"].trials["best"].tolist()
    assert len(trials) == 9 + 16 + 4 + 1
    assert_is_a_picture(out / "tuning.png")
