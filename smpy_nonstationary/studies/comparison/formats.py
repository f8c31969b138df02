"""Paragraphs and tables, written for a terminal, as Markdown or for a notebook."""

import html
import textwrap
from collections.abc import Sequence

import pandas as pd

from ...utils.text import NOT_TEX, markdown_safe, markdown_table, show_number

#: Paragraphs and tables that belong together.
Section = Sequence[str | pd.DataFrame]

_WRAPPER = textwrap.TextWrapper(100, "", "  ", break_long_words=False, break_on_hyphens=False)


def as_text(sections: Sequence[Section]) -> str:
    def written(part: str | pd.DataFrame) -> str:
        if isinstance(part, str):
            return _WRAPPER.fill(part)
        return str(part.to_string(index=False, float_format=show_number))

    return "\n\n".join("\n".join(map(written, section)) for section in sections if section)


def as_markdown(section: Section) -> str:
    return "\n\n".join(
        markdown_safe(part) if isinstance(part, str) else markdown_table(part) for part in section
    )


def as_html(section: Section) -> str:
    return "".join(
        f'<p class="{NOT_TEX}">{html.escape(part)}</p>'
        if isinstance(part, str)
        else part.to_html(index=False, float_format=show_number, border=0, classes=NOT_TEX)
        for part in section
    )
