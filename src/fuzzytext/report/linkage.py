"""The report on linked or deduplicated records."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

from fuzzytext._base.results import Matches
from fuzzytext.linkage import review
from fuzzytext.linkage.estimator import RecordLinker
from fuzzytext.linkage.tables import Table, format_value, read_columns, resolve_fields
from fuzzytext.report.differences import Segment, mark_differences
from fuzzytext.report.escaping import make_excerpt
from fuzzytext.report.page import (
    FieldComparison,
    PairReview,
    RecordPair,
    Report,
    Section,
    make_table,
)
from fuzzytext.report.plotting import BLUE, GREY, make_figure, plot_bars

BIN_COUNT = 20
# The number of pairs shown on each side of the threshold.
BORDERLINE_COUNT = 25
# The duplicates of this many rows are searched for.
MAX_SEARCHED_ROWS = 100_000
MAX_BARS = 60
MIN_EQUAL_SIMILARITY = 0.9999


class _Side(NamedTuple):
    """The fields of one table, by their names in the queries, and the id of each row."""

    table: review.TextTable
    ids: Sequence[Any]

    def get_record(self, row: int) -> dict[Hashable, str]:
        return {name: column[row] for name, column in self.table.items()}

    def get_id(self, row: int) -> str:
        return format_value(self.ids[row], row)


class _BestPairs(NamedTuple):
    """Each query's best candidate. Rows that have none are absent."""

    query: NDArray[np.int64]
    choice: NDArray[np.int32]
    probability: NDArray[np.float64]
    is_match: NDArray[np.bool_]


def linkage_report(
    linker: RecordLinker,
    choices: Table,
    queries: Table = None,
    labeled_pairs: Iterable[Sequence[int]] | None = None,
    *,
    groups: ArrayLike | None = None,
    choice_ids: Iterable[Any] | None = None,
    query_ids: Iterable[Any] | None = None,
) -> Report:
    """Show the match probabilities, the field weights, and the borderline pairs to label.

    Parameters
    ----------
    linker : RecordLinker
    choices : table
        The table that `linker` was fitted on.
    queries : table, optional
        The records to link. Without them, the report is on the duplicates in `choices`.
    labeled_pairs : collection of tuple, optional
        `(query row, choice row)` or `(query row, choice row, is_match)`. These pairs are not shown,
        and the labels that the page saves include them.
    groups : array of int, optional
        Without `queries`, the group of each choice. By default, `linker.duplicates()`.
    choice_ids, query_ids : collection, optional
        What the page and its labels call each row. By default, its index.
    """
    if not isinstance(linker, RecordLinker):
        raise ValueError(f"linker must be a RecordLinker; got a {type(linker).__name__}")
    weights = linker.field_weights_
    column_names = resolve_fields(linker.fields or list(weights), choices, queries)
    choice_side = _read_side(choices, column_names, choice_ids, "choices", "choice_ids")
    if len(choice_side.ids) != linker.n_choices_:
        raise ValueError(
            f"choices has {len(choice_side.ids):,} rows, but linker was fitted on "
            f"{linker.n_choices_:,}; pass the same table"
        )
    if queries is None:
        query_side, titles = choice_side, ("Row", "Other row")
    else:
        query_names = {name: name for name in column_names}
        query_side = _read_side(queries, query_names, query_ids, "queries", "query_ids")
        titles = ("Query", "Choice")
    labels = _read_labels(labeled_pairs, len(query_side.ids), len(choice_side.ids))
    if queries is None:
        pairs, facts = _find_best_duplicates(linker, choice_side, groups, labels)
    else:
        pairs, facts = _find_best_links(linker, query_side, labels)

    shown_pairs = [
        _compare_records(linker, query_side, choice_side, pairs, index)
        for index in _select_borderline(pairs, labels, linker.threshold, queries is None)
    ]
    known_labels = [
        (query_side.get_id(query), choice_side.get_id(choice), is_match)
        for (query, choice), is_match in labels.items()
    ]
    sections = [
        _describe_probabilities(pairs, linker.threshold, titles[0].lower()),
        _describe_fields(linker),
        _describe_borderline(PairReview(titles, shown_pairs, known_labels)),
    ]
    title = "Duplicates" if queries is None else "Record linkage"
    subtitle = f"Records match at a probability of {linker.threshold:g} or more"
    return Report(title, subtitle, facts, sections)


def _read_side(
    table: Table,
    column_names: dict[Hashable, Hashable],
    ids: Iterable[Any] | None,
    table_name: str,
    ids_name: str,
) -> _Side:
    columns = read_columns(table, column_names.values(), table_name)
    row_ids = range(len(columns[0])) if ids is None else list(ids)
    if len(row_ids) != len(columns[0]):
        raise ValueError(
            f"{ids_name} has {len(row_ids):,} items, but {table_name} has {len(columns[0]):,} rows"
        )
    return _Side(dict(zip(column_names, columns, strict=True)), row_ids)


def _read_labels(
    labeled_pairs: Iterable[Sequence[int]] | None, query_count: int, choice_count: int
) -> review.PairLabels:
    labels = {}
    for index, pair in enumerate(() if labeled_pairs is None else labeled_pairs):
        match tuple(pair):
            case (query, choice, *flags) if (
                query in range(query_count)
                and choice in range(choice_count)
                and flags in ([], [0], [1])
            ):
                labels[int(query), int(choice)] = all(flags)
            case _:
                raise ValueError(
                    f"labeled_pairs[{index}] is {pair!r}; expected a query row below "
                    f"{query_count}, a choice row below {choice_count}, and optionally 0 or 1"
                )
    return labels


def _get_probabilities(matches: Matches) -> NDArray[np.float64]:
    assert matches.probability is not None
    return matches.probability


def _find_best_links(
    linker: RecordLinker, queries: _Side, labels: review.PairLabels
) -> tuple[_BestPairs, dict[str, float]]:
    k = 1 + review.count_max_rejections(labels)
    matches = review.find_candidates(linker, queries.table, k, linker.one_to_one)
    matches = review.keep_first_matches(review.apply_labels(matches, labels, linker.one_to_one), 1)
    probabilities = _get_probabilities(matches)
    is_match = probabilities >= linker.threshold
    facts: dict[str, float] = {
        "Queries": len(queries.ids),
        "Choices": linker.n_choices_,
        "Matched": int(is_match.sum()),
        "Unmatched": len(queries.ids) - int(is_match.sum()),
    }
    return _BestPairs(matches.query, matches.choice, probabilities, is_match), facts


def _find_best_duplicates(
    linker: RecordLinker, records: _Side, groups: ArrayLike | None, labels: review.PairLabels
) -> tuple[_BestPairs, dict[str, float]]:
    group_ids, row_count = (
        linker.duplicates() if groups is None else np.asarray(groups),
        len(records.ids),
    )
    if group_ids.shape != (row_count,):
        raise ValueError(f"groups must have the shape ({row_count},); got {group_ids.shape}")
    rows = np.sort(np.random.default_rng(0).permutation(row_count)[:MAX_SEARCHED_ROWS])
    matches = review.find_neighbors(linker, records.table, rows)
    labels = {**labels, **{(row, other): flag for (other, row), flag in labels.items()}}
    matches = review.apply_labels(matches, review.restrict_labels(labels, rows), one_to_one=False)
    matches = review.keep_first_matches(matches, 1)
    query, group_count = rows[matches.query], len(np.unique(group_ids))
    is_match = group_ids[query] == group_ids[matches.choice]
    facts: dict[str, float] = {
        "Rows": row_count,
        "Groups": group_count,
        "Duplicates": row_count - group_count,
    }
    return _BestPairs(query, matches.choice, _get_probabilities(matches), is_match), facts


def _select_borderline(
    pairs: _BestPairs, labels: review.PairLabels, threshold: float, is_symmetric: bool
) -> list[int]:
    """Return the indices of the unlabelled matches and non-matches closest to `threshold`."""
    order = np.argsort(np.abs(pairs.probability - threshold), kind="stable")
    seen_pairs, selected = set(labels), list[int]()
    for is_match in (True, False):
        limit = len(selected) + BORDERLINE_COUNT
        for index in order[pairs.is_match[order] == is_match].tolist():
            pair = int(pairs.query[index]), int(pairs.choice[index])
            if pair not in seen_pairs and not (is_symmetric and pair[::-1] in seen_pairs):
                seen_pairs.add(pair)
                selected.append(index)
                if len(selected) == limit:
                    break
    return sorted(selected, key=lambda index: abs(pairs.probability[index] - threshold))


def _compare_values(
    name: Hashable, kind: str, values: tuple[str, str], similarity: float, weight: float
) -> FieldComparison:
    """Mark the differences, unless a value is missing or a number only has another format."""
    texts = list(map(make_excerpt, values))
    formats = {re.sub(r"\d", "0", text) for text in texts}
    is_reformatted = kind != "text" and similarity >= MIN_EQUAL_SIMILARITY and len(formats) > 1
    if all(texts) and not is_reformatted:
        query, choice = mark_differences(*texts)
    else:
        query, choice = ([Segment(text, False)] if text else [] for text in texts)
    return FieldComparison(
        str(name), query, choice, None if np.isnan(similarity) else similarity, weight
    )


def _compare_records(
    linker: RecordLinker, queries: _Side, choices: _Side, pairs: _BestPairs, index: int
) -> RecordPair:
    query_row, choice_row = int(pairs.query[index]), int(pairs.choice[index])
    query, choice = queries.get_record(query_row), choices.get_record(choice_row)
    evidence = {name: values for name, *values in linker.explain(query, choice_row)}
    kinds = linker.field_kinds_
    fields = [
        _compare_values(name, kinds[name], (query[name], choice[name]), *evidence[name])
        for name in query
    ]
    ids = queries.get_id(query_row), choices.get_id(choice_row)
    return RecordPair(*ids, float(pairs.probability[index]), bool(pairs.is_match[index]), fields)


def _describe_probabilities(pairs: _BestPairs, threshold: float, unit: str) -> Section:
    edges = np.linspace(0, 1, BIN_COUNT + 1)
    traces = [
        go.Bar(
            name=name,
            x=(edges[:-1] + 0.5 / BIN_COUNT).tolist(),
            y=np.histogram(pairs.probability[pairs.is_match == is_match], edges)[0].tolist(),
            width=0.9 / BIN_COUNT,
            marker_color=colour,
            hovertemplate="%{y:,}",
        )
        for name, is_match, colour in (("unmatched", False, GREY), ("matched", True, BLUE))
    ]
    totals = np.histogram(pairs.probability, edges)[0].tolist()
    # The borderline bins are too low to see beside the extreme ones, so each shows its count.
    counts = [
        {"x": x, "y": total, "text": f"{total:,}", "showarrow": False, "yanchor": "bottom"}
        for x, total in zip(traces[0].x, totals, strict=True)
        if total
    ]
    line = {"type": "line", "x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
    figure = make_figure(
        traces,
        barmode="stack",
        showlegend=True,
        annotations=counts,
        shapes=[line | {"line": {"dash": "dot", "width": 1}}],
        xaxis={"title": "probability", "range": [0, 1], "dtick": 0.1},
        yaxis={"title": "count"},
    )
    caption = f"The probability of each {unit}'s best candidate. The dotted line is the threshold."
    return Section("probabilities", "Probabilities", caption, figure)


def _describe_fields(linker: RecordLinker) -> Section:
    kinds, weights = linker.field_kinds_, linker.field_weights_
    names = sorted(weights, key=lambda name: -weights[name])
    return Section(
        "fields",
        "Field weights",
        "Each field's fraction of the learned weight, and the kind of value that it holds.",
        plot_bars(names[:MAX_BARS], [weights[name] for name in names[:MAX_BARS]], "weight"),
        make_table(
            ["field", "kind", "weight"], [(str(name), kinds[name], weights[name]) for name in names]
        ),
    )


def _describe_borderline(pair_review: PairReview) -> Section:
    rows = [pair[:4] for pair in pair_review.pairs]
    return Section(
        "borderline",
        "Borderline pairs",
        "The matches and non-matches closest to the threshold, with their differences marked. "
        "A positive weight is evidence of a match. Label the pairs, save the labels, and pass that "
        "file to --pairs.",
        table=make_table(["query", "choice", "probability", "is_match"], rows),
        pair_review=pair_review,
    )
