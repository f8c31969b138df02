import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from smpy_nonstationary.utils.latex import escaped, with_formulas
from tests.results.made_up import made_up

AWKWARD = {
    "SW(τ=2, α₀=1)": r"SW($\tau$=2, $\alpha$\textsubscript{0}=1)",
    r"UCB($\alpha=\frac{1}{2}$, $T_0^2$)": r"UCB($\alpha=\frac{1}{2}$, $T_0^2$)",
    r"$\text{a}_\max$": r"$\mathrm{a}_{\max}$",
    r"$\mathbb{E}$": r"\$$\backslash$mathbb$\{$E$\}$\$",
    "& % _ # $": r"\& \% \_ \# \$",
    "{}\\^~<>|": r"$\{$$\}$$\backslash$\^{}$\sim$$<$$>$$|$",
    "cost $5 or $6": r"cost \$5 or \$6",
    "$a_b_c$": r"\$a\_b\_c\$",
    "$a^2'$": r"\$a\^{}2'\$",
    r"$\frac1$": r"\$$\backslash$frac1\$",
    r"$\input{x}$": r"\$$\backslash$input$\{$x$\}$\$",
    "$a}{b$": r"\$a$\}$$\{$b\$",
    "Łódź naïve\n\nx--y": r"\L{}\'{o}d\'{z} na\"{\i}ve x-{}-y",
    "中🎰": "{[U+4E2D]}{[U+1F3B0]}",
    "[1]": "[1]",
    "*": "*",
}
needs_pdflatex = pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="pdflatex and booktabs take over a minute to install"
)


def regrets(problems, policies):
    return np.random.default_rng(0).normal(200, 20, (problems, policies, 10))


def compiled(body):
    """The log of pdflatex."""
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}", encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return Path("paper.log").read_text(errors="replace")


def test_the_best_and_those_not_significantly_worse_are_bold():
    luck, wobble = np.array([0.0, 40, 80, 120]), np.array([1, -1, 1, -1])
    best = 100 + luck
    final = [[best + 5 + wobble / 9, best, best + 1 + 3 * wobble, best, best * np.nan]]
    results = made_up(final, names=["|"])
    assert results.to_markdown().splitlines()[:3] == [
        "| Problem | p0 | p1 | p2 | p3 | p4 |",
        "| :--- | ---: | ---: | ---: | ---: | ---: |",
        r"| \| | 165.0 ± 82.1 | **160.0** ± 82.2 | **161.0** ± 79.9 | **160.0** ± 82.2 | failed |",
    ]
    assert re.findall(r"textbf\{(.*?)\}", results.to_latex()) == ["160.0", "161.0", "160.0"]
    assert "| p1 | **160.0** ± 82.2 |" in results.to_markdown(transpose=True)


def test_bold_follows_holms_correction():
    worse = 2.7 / 3 + np.array([1.0, -1] * 5)  # t = 2.7, so p = 0.024 before any correction
    for others, bold in ((1, 1), (3, 4)):
        table = made_up([[np.zeros(10), *[worse] * others]]).to_latex()
        assert table.count("textbf") == bold


def test_one_run_and_small_regrets():
    assert "| e0 | 2.00 | **0.00123** |" in made_up([[[2], [0.001234]]]).to_markdown()
    assert "| e0 | failed |" in made_up([[[np.nan] * 2]]).to_markdown()


@pytest.mark.parametrize(("label", "expected"), AWKWARD.items())
def test_escaping(label, expected):
    assert with_formulas(label) == expected


def test_a_name_is_never_a_formula_nor_an_option_of_the_row_before():
    assert escaped("$x$") == r"\$x\$"
    table = made_up(regrets(2, 1), names=["[a]", " *b"]).to_latex()
    assert "\n{}[a] &" in table
    assert "\n{}*b &" in table


@pytest.mark.parametrize("transpose", [None, False, True])
def test_a_wide_table_keeps_every_cell(transpose):
    final = regrets(7, 20)
    table = made_up(final).to_latex(transpose=transpose)
    cells = re.findall(r"([\d.]+)\}? \$\\pm", table)
    assert sorted(cells) == sorted(f"{mean:.1f}" for mean in final.mean(axis=2).flat)


@needs_pdflatex
def test_it_compiles_whatever_the_labels():
    rng = random.Random(0)
    pieces = [*"$$${{}}^_'\\ []&%#~aτé中\0", r"\frac", r"\sqrt", r"\hat", r"\left", r"\log", r"\,"]
    pieces += [r"\sqrt{a}", r"\mathrm", r"\frac{1}{2}", r"\ne", r"\dots", "{}", "1"]
    soup = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(3000)]
    letters = [
        chr(code) for code in (*range(0x500), *range(0x1E00, 0x2300), *range(0xFF00, 0xFF60))
    ]
    labels = [*AWKWARD, "", "x" * 300, "$" + "{" * 300 + "}" * 300 + "$"]
    results = made_up(regrets(len(labels), len(labels)), labels, labels)
    parts = [results.to_latex(transpose=False), results.to_latex(transpose=True)]
    parts += [with_formulas(text) for one in soup + letters for text in (one, f"$x{one}$")]
    assert "Missing character" not in compiled("\n\n".join(parts))


@needs_pdflatex
def test_twenty_policies_fit_the_page():
    labels = [f"SW-MOSS(τ={10 * size}, η=0.6)" for size in range(20)]
    tables = [
        made_up(regrets(count, 20), labels, ["Restless arms, BernoulliNoise()"] * count).to_latex()
        for count in (1, 3, 12)
    ]
    assert r"Overfull \hbox" not in compiled("\n\n".join(tables))
