"""Puts findings into words, for a terminal or as Markdown.

All the words are in template.md. A paragraph there that starts with `[name]` is written for each
finding of that name, with the finding's facts in its braces. The screen is the part above the
first heading.
"""

import re
import string
import textwrap
from collections.abc import Iterator, Mapping
from importlib import resources

import pandas as pd

from ...utils.text import markdown_safe, markdown_table, show_number

#: The name of a paragraph, and its facts or the table that stands in its place.
Finding = tuple[str, Mapping[str, object] | pd.DataFrame]

_WRAPPER = textwrap.TextWrapper(100, "", "  ", break_long_words=False, break_on_hyphens=False)


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, float) and not format_spec:
            return show_number(value)
        return format(value, format_spec)


def wrapped(text: str) -> str:
    return "\n".join(map(_WRAPPER.fill, text.splitlines()))


def _paragraphs(findings: list[Finding], as_markdown: bool) -> Iterator[str]:
    template = resources.files(__package__).joinpath("template.md").read_text(encoding="utf-8")
    if not as_markdown:
        template = template.partition("\n\n#")[0]
    for paragraph in template.strip().split("\n\n"):
        if not (parts := re.fullmatch(r"\[(\w+)\](.*)", paragraph, re.DOTALL)):
            yield paragraph
            continue
        for facts in (facts for name, facts in findings if name == parts[1]):
            if isinstance(facts, pd.DataFrame):
                shown = facts.to_string(index=False, float_format=show_number)
                yield markdown_table(facts) if as_markdown else f"\n{shown}\n"
            elif (text := _Formatter().vformat(parts[2], (), facts)).startswith("\n"):
                yield f"```python{text}\n```" if as_markdown else f"{text}\n"
            else:
                yield markdown_safe(text) if as_markdown else wrapped(text.strip())


def screen(findings: list[Finding]) -> str:
    return "\n".join(_paragraphs(findings, as_markdown=False)).strip()


def markdown(findings: list[Finding]) -> str:
    return "\n\n".join(_paragraphs(findings, as_markdown=True)) + "\n"
