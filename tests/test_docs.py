"""The code in the README and the manual runs, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.cli.parser import PROGRAM, make_parser
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# Other tests run these, at a reduced size or on files of their own. Here they must only parse.
RUN_ELSEWHERE = {"reproduce", "leaderboard", "host", "compare", "--scheduler"}


@each_page
def test_the_code_runs(page):
    namespace = {"__name__": "page"}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "python":
            if named := re.match(r"# (\w+\.py)\n", code):
                Path(named[1]).write_text(code)
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for program, *arguments in filter(None, (shlex.split(x, True) for x in code.splitlines())):
            if program == PROGRAM:
                make_parser().parse_args(arguments)
                assert RUN_ELSEWHERE & set(arguments) or main(arguments) == 0
            elif program == "make":
                assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_public_name_is_in_the_manual():
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in PAGES)))
    assert not {*sn.__all__, *sn.theory.__all__} - words
