import contextlib
import io
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text

import smpy_nonstationary as sn
from smpy_nonstationary.utils.text import mathtext, plain
from tests.helpers import configuration, entry, evaluated

from SMPyBandits import Policies
from SMPyBandits.Environment import Evaluator

PRICES = "cost $5 or $6"


@contextlib.contextmanager
def terminal(encoding):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as stream:
        yield stream


def printed(value, encoding):
    with terminal(encoding) as stream:
        stream.write(f"{value} {value!r}")
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.usefixtures("unrendered")
def test_everything_prints_on_a_stream_without_greek_letters(encoding):
    Path("t.csv").write_text("τ,éж\n" + "0.1,0.9\n0.2,0.7\n" * 10, encoding="utf-8")
    config = configuration([entry(sn.DTS, gamma=0.5)], horizon=20)
    with terminal(encoding):  # what is stored does not depend on the terminal
        results, evaluator = sn.simulate(config), evaluated(Evaluator, config)
        evaluator.printFinalRanking()
        comparison = sn.compare("t.csv", repetitions=2, n_jobs=1, out="out")
    assert results.labels == [evaluator.policies[0].__cachedstr__] == ["DTS(γ=0.5)"]
    assert results.fingerprint == sn.simulate(config).fingerprint
    assert "tau" not in Path("out/report.md").read_text(encoding="utf-8")
    board = sn.leaderboard(problems=["sinusoid"], quick=True, n_jobs=1)
    board.ranking.loc[0, "policy"] = "τ"
    policy, table = sn.DTS(3, gamma=0.5), sn.read_table("t.csv")
    for value in (results, policy, [policy]):
        assert "DTS(gamma=0.5)" in printed(value, encoding)
        assert "DTS(γ=0.5)" in printed(value, "utf-8")
    for value in (table, comparison, board):
        assert "tau" in printed(value, encoding)
        assert "τ" in printed(value, "utf-8")
    assert ("é" in printed(table, encoding)) == (encoding == "cp1252")


@pytest.mark.parametrize(
    "label",
    [PRICES, "$5-$6", "5$ or 6$", "5$/6$", "a=$5, b=$6", "$5 and 6$", "low ($) high ($$)", "$$$"],
)
def test_prices_are_not_formulas(label):
    assert plain(label) == label
    assert mathtext(label) == label.replace("$", r"\$")


@pytest.mark.parametrize(
    ("label", "text"),
    [
        (r"UCB($\alpha=1$, $T = 10$)", "UCB(α=1, T = 10)"),
        (r"UCB$^+$, $2$ of $ \tau $", "UCB^+, 2 of  τ "),
        (r"$5 \times$ UCB", "5 × UCB"),
        (r"at $5, UCB($\alpha=1$)", "at $5, UCB(α=1)"),
        (r"UCB($\alpha=1$) at $5 or \$6", "UCB(α=1) at $5 or $6"),
    ],
)
def test_formulas_are_still_formulas(label, text):
    assert plain(label) == text
    assert mathtext(label).count(r"\$") == text.count("$")


def test_a_label_keeps_its_prices_in_the_table_and_in_the_figures():
    policies = [entry(Policies.UCB), entry(Policies.UCBalpha, alpha=2)]
    config = configuration(policies, horizon=20, change_labels={0: PRICES})
    results, evaluator = sn.simulate(config), evaluated(Evaluator, config)
    assert PRICES in str(results)
    for figure in (sn.plot_regret(results), sn.plot_histogram(results), evaluator.plotRegrets()):
        texts = {text.get_text() for text in figure.findobj(Text)}
        assert {r"cost \$5 or \$6", r"UCB($\alpha=2$)"} <= texts
    plt.close("all")
    assert evaluator.policies[0].__cachedstr__ == PRICES
