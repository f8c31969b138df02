"""The manual's code runs, its links lead somewhere, and every public name is documented."""

import dataclasses
import inspect
import re
import shlex
from pathlib import Path
from typing import NoReturn

import pytest
from numpydoc.docscrape import NumpyDocString

import smpy_nonstationary as sn
from docs.site import public_api
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.cli.parser import PROGRAM, make_parser
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# Other tests run these, at a reduced size or on files of their own. Here they must only parse.
RUN_ELSEWHERE = {"reproduce", "leaderboard", "worst-case", "host", "compare", "--scheduler"}


@each_page
@pytest.mark.usefixtures("unrendered")
def test_the_code_runs(page, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())  # as in a session, which may import the page's files
    namespace = {"__name__": "__main__" if page.name == "README.md" else "page"}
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


def names_in_code(markdown):
    """The names in fenced blocks, less their comments, and between backticks."""
    blocks = re.findall(r"^```python\n(.*?)^```", markdown, re.S | re.M)
    spans = re.findall(r"`([^`]+)`", re.sub(r"^```.*?^```", "", markdown, flags=re.S | re.M))
    code = re.sub(r'"[^"\n]*"|#.*', "", "\n".join(blocks + spans))
    return set(re.findall(r"\w+", code))


def test_an_ordinary_word_is_not_code():
    page = 'Do `a(b)`, c.\n```python\nd("e")  # f\n```\ng `h`\n```sh\ni\n```\n'
    assert names_in_code(page) == set("abdh")


def test_every_public_name_is_in_the_manual_as_code():
    shown = set().union(*(names_in_code(page.read_text()) for page in PAGES))
    assert not {*sn.__all__, *sn.theory.__all__, *sn.parts.__all__} - shown


def test_the_reference_has_each_class_that_a_public_function_returns():
    functions = filter(inspect.isfunction, public_api.EXPORTED.values())
    returned = {inspect.signature(function).return_annotation for function in functions}
    ours = {cls for cls in returned if inspect.isclass(cls) and public_api.is_ours(cls)}
    assert sn.Results in ours
    assert not ours - set(public_api.DOCUMENTED.values())


def names_under(docstring, *sections):
    entries = (entry for section in sections for entry in docstring[section])
    return {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}


def faults_of(value, text, needs_example=False):
    """What the docstring `text` lacks, as a description of that class, function or property."""
    if not text:
        yield "has no docstring"
        return
    if public_api.is_property(value) or public_api.is_warning(value):
        return
    if not needs_example and not inspect.isclass(value) and "\n" not in text.strip():
        return  # one line can say all about a simple method
    docstring = NumpyDocString(inspect.cleandoc(text))
    signature = inspect.signature(value)
    parameters = {name for name in signature.parameters if not name.startswith("_")} - {"self"}
    described = names_under(docstring, "Parameters", "Other Parameters")
    if not described and (dataclasses.is_dataclass(value) or hasattr(value, "_fields")):
        # A record that users only read describes its fields as attributes.
        described = names_under(docstring, "Attributes") & parameters
    if missing := parameters - described:
        yield f"Parameters lacks {', '.join(sorted(missing))}"
    if unknown := described - parameters:
        yield f"Parameters has the unknown {', '.join(sorted(unknown))}"
    returns = not inspect.isclass(value) and signature.return_annotation not in (None, NoReturn)
    if returns and not (docstring["Returns"] or docstring["Yields"]):
        yield "has no Returns section"
    if needs_example and not any(">>>" in line for line in docstring["Examples"]):
        yield "has no Examples section with code"


def test_each_fault_of_a_docstring_is_found():
    def double(x) -> int: ...

    assert list(faults_of(double, None)) == ["has no docstring"]
    assert list(faults_of(double, "Return twice `x`.")) == []
    assert list(faults_of(double, "Double.\n\nParameters\n----------\ny : int\n", True)) == [
        "Parameters lacks x",
        "Parameters has the unknown y",
        "has no Returns section",
        "has no Examples section with code",
    ]


#: What each algorithm fills in. Users do not call these, and `KernelPolicy` describes them once.
HOOKS = ("new_state", "grown", "update", "choose", "arm_index", "note_choice")


def test_every_public_definition_has_a_complete_docstring():
    faults = set()
    for name, value in public_api.DOCUMENTED.items():
        for fault in faults_of(value, value.__doc__, needs_example=name in public_api.EXPORTED):
            faults.add(f"{value.__module__}.{value.__name__}: {fault}")
        members = public_api.members(value) if inspect.isclass(value) else {}
        for member, (owner, text) in members.items():
            if member in HOOKS and owner is not sn.KernelPolicy:
                continue
            for fault in faults_of(getattr(value, member), text):
                faults.add(f"{owner.__module__}.{owner.__name__}.{member}: {fault}")
    if faults:
        pytest.fail("\n".join([f"{len(faults)} faults:", *sorted(faults)]), pytrace=False)
