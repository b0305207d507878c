"""Truncation and escaping of user text for pages and figures."""

import re

# Control characters, lone surrogates, and bidirectional controls that reorder nearby text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# plotly interprets tags, entities, %{templates} and $formulas$, and decodes entities once, last.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "&<>%$"}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def make_excerpt(text: object, max_length: int = 300) -> str:
    """Return at most `max_length` characters of `text`, on one line."""
    full_text = str(text).lstrip()
    line = " ".join(full_text[: 20 * max_length].split())
    if len(line) > max_length or len(full_text) > 20 * max_length:
        line = line[: max_length - 1] + "…"
    return _UNPRINTABLE.sub("\ufffd", line)


def _escape_markup(line: str) -> str:
    escaped = line.translate(_ENTITIES)
    return f"\u2068{escaped}\u2069" if _RIGHT_TO_LEFT.search(line) else escaped


def format_label(text: object, max_length: int = 32) -> str:
    """Return an escaped excerpt for an axis, a legend or a title."""
    return _escape_markup(make_excerpt(text, max_length))


def format_hover(*paragraphs: object) -> str:
    """Return escaped, line-wrapped text for a hover box; plotly does not wrap it."""
    return "<br>".join(
        _escape_markup(line.strip())
        for paragraph in paragraphs
        for line in re.findall(r".{1,48}(?:\s|$)|.{1,36}", make_excerpt(paragraph, 180))
    )
