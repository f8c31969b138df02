"""Sphinx's settings. The source folder is the repository's root, so relative links work in both."""

import inspect
import re
import sys
from pathlib import Path

import smpy_nonstationary as sn

sys.path.insert(0, str(Path(__file__).parent))

from public_api import DOCUMENTED, EXPORTED, SECTIONS, is_property, members, section_of

project = html_title = sn.__name__
release = sn.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
]

root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst", "notebooks/*.ipynb"]
exclude_patterns = [".*", "build"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 6
nb_execution_mode = "off"

default_role = "py:obj"  # `name` in a docstring is code, and a link if the reference has it
add_module_names = False
autodoc_typehints = "none"  # the docstrings give the types
autosummary_generate = False
autodoc_use_type_comments = False
napoleon_google_docstring = napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries = False  # with them, the sidebar takes a third of the build

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_show_copyright = html_show_sphinx = html_copy_source = False


def heading(title):
    return f"{title}\n{'=' * len(title)}\n\n"


def page_of(section):
    return section.lower().replace(" ", "-")


def entry(name, value):
    """One page of the reference. A member that a public base describes is left to its page."""
    module, _, short = name.rpartition(".")
    title = name.removeprefix(f"{sn.__name__}.") if name in EXPORTED else short
    text = heading(title) + f".. currentmodule:: {module}\n\n"
    if not inspect.isclass(value):
        return text + f".. autofunction:: {short}\n"
    names = {known: full for full, known in DOCUMENTED.items()}
    bases = [base for base in value.__mro__[1:] if base in names]
    own = [member for member, (owner, _) in members(value).items() if owner not in bases]
    text += f".. autoclass:: {short}\n"
    for member in sorted(own, key=lambda member: not is_property(getattr(value, member))):
        kind = "property" if is_property(getattr(value, member)) else "method"
        text += f"\n   .. auto{kind}:: {member}\n"
    if bases:
        links = " and ".join(f"`~{names[base]}`" for base in bases)
        text += f"\nIt also has the methods and properties of {links}.\n"
    return text


def write_reference(app):
    """A page for each name, and a page for each section that lists its names."""
    pages = {name: entry(name, value) for name, value in DOCUMENTED.items()}
    for title in SECTIONS:
        names = [name for name, value in DOCUMENTED.items() if section_of(value) == title]
        names.sort(key=lambda name: (name not in EXPORTED, name.lower()))
        summaries = "".join(f"   ~{name}\n" for name in names)
        contents = "".join(f"   {name}\n" for name in names)
        pages[page_of(title)] = (
            f"{heading(title)}.. autosummary::\n   :nosignatures:\n\n{summaries}\n"
            f".. toctree::\n   :hidden:\n\n{contents}"
        )
    folder = app.srcdir / "docs" / "reference"
    folder.mkdir(exist_ok=True)
    for name, text in pages.items():
        (folder / f"{name}.rst").write_text(text, encoding="utf-8")


def add_navigation(app, page, source):
    """The sidebar follows the README's list of pages. Sphinx reports a page that it leaves out."""
    if page != root_doc:
        return
    contents = source[0].partition("\n## The manual\n")[2]
    parts = {
        caption: re.findall(r"\]\(([\w/-]+)\.(?:md|ipynb)\)", links)
        for caption, links in re.findall(r"^- \*\*(.+?):\*\*(.*(?:\n  .*)*)", contents, re.M)
    }
    parts["API reference"] = [f"docs/reference/{page_of(title)}" for title in SECTIONS]
    for caption, pages in parts.items():
        options = ["```{toctree}", ":hidden:", f":caption: {caption}"]
        source[0] += "\n".join(["", *options, *dict.fromkeys(pages), "```\n"])


def setup(app):
    app.connect("builder-inited", write_reference)
    app.connect("source-read", add_navigation)
