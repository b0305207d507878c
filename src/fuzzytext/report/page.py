"""The `Report` class, its sections, and their rendering as HTML."""

import json
import os
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from plotly.offline import get_plotlyjs

from fuzzytext._io.atomic import open_atomic
from fuzzytext.report.differences import Segment
from fuzzytext.report.escaping import make_excerpt

#: Columns by name. A cell is a number, a text, or a list of texts.
type Table = dict[str, list[Any]]

MAX_TABLE_ROWS = 300


class FieldComparison(NamedTuple):
    name: str
    query_segments: list[Segment]
    choice_segments: list[Segment]
    #: None if a value is missing.
    similarity: float | None
    weight: float


class RecordPair(NamedTuple):
    query_id: str
    choice_id: str
    probability: float
    is_match: bool
    fields: list[FieldComparison]


class PairReview(NamedTuple):
    """Pairs of records, shown side by side for labelling."""

    #: The headings of a pair's two records.
    titles: tuple[str, str]
    pairs: list[RecordPair]
    #: The (query id, choice id, is_match) of earlier labels, which are saved with the new ones.
    known_labels: list[tuple[str, str, bool]]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    caption: str
    figure: Any = None
    table: Table | None = None
    #: Shown instead of `table`. A page has at most one.
    pair_review: PairReview | None = None


def make_table(names: list[str], rows: list[Any]) -> Table:
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def _format_number(value: float) -> str:
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


@dataclass(frozen=True)
class Report:
    """Figures and tables. As the last value of a notebook's cell, it renders as a page.

    Attributes
    ----------
    title, subtitle : str
    facts : dict
        The summary statistics, by name.
    figures : dict of plotly.graph_objects.Figure
        Changes to a figure appear in the page.
    tables : dict
        Each holds the columns of a data frame.
    """

    title: str
    subtitle: str
    facts: dict[str, float]
    sections: list[Section] = field(repr=False)

    @property
    def figures(self) -> dict[str, Any]:
        return {
            section.name: section.figure for section in self.sections if section.figure is not None
        }

    @property
    def tables(self) -> dict[str, Table]:
        return {
            section.name: section.table for section in self.sections if section.table is not None
        }

    def to_html(self) -> str:
        """Return a self-contained page that needs no network access."""
        environment = jinja2.Environment(
            loader=jinja2.FunctionLoader(
                lambda name: (files(__package__) / name).read_text("utf-8")
            ),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters.update(excerpt=make_excerpt, number=_format_number)
        return environment.get_template("page.html").render(
            report=self,
            figures={name: json.loads(figure.to_json()) for name, figure in self.figures.items()},
            plotly=get_plotlyjs(),
            max_rows=MAX_TABLE_ROWS,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path` atomically."""
        page = self.to_html().encode()
        with open_atomic(path) as file:
            file.write(page)

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 800px; border: 0" srcdoc="{escape(self.to_html())}">'
            "</iframe>"
        )
