"""`fuzzytext terms`."""

import sys
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import click
lazy import numpy as np

import fuzzytext
from fuzzytext.cli.formatting import format_count, print_table, print_warning
from fuzzytext.cli.options import add_jobs_option, add_source_options
from fuzzytext.cli.output_options import add_output_option
from fuzzytext.cli.tables import Source, check_output_name, read_examples, write_table
lazy from fuzzytext.selection.columns import rank_columns
lazy from fuzzytext.selection.criteria import CRITERIA, score_terms

UNSUPERVISED_CRITERIA = ["term-contribution", "document-frequency", "term-strength", "entropy-rank"]
SUPERVISED_CRITERIA = ["chi-square", "information-gain", "profile-rank"]
_DEFAULT_TERM_COUNT = 20
_DEFAULT_TERM_COUNT_PER_CLASS = 10

#: The values of each column, by column name.
type Table = dict[str, list[Any]]


@click.command("terms")
@add_source_options(labels="optional")
@add_output_option()
@click.option(
    "--criterion",
    metavar="NAME",
    type=click.Choice(UNSUPERVISED_CRITERIA + SUPERVISED_CRITERIA),
    help=f"{', '.join(UNSUPERVISED_CRITERIA)}; or, with labels, {', '.join(SUPERVISED_CRITERIA)}.  "
    "[default: chi-square with labels, else term-contribution]",
)
@click.option("--by-class", is_flag=True, help="List the most discriminative terms of each class.")
@click.option(
    "-n",
    "--top",
    metavar="N",
    type=click.IntRange(0),
    help="Number of terms to list; 0 lists all.  "
    f"[default: {_DEFAULT_TERM_COUNT}, or {_DEFAULT_TERM_COUNT_PER_CLASS} for each class]",
)
@click.option(
    "--ngrams",
    metavar="N",
    type=click.IntRange(1, 5),
    default=1,
    help="Rank phrases of up to N words too.",
)
@click.option("--keep-stop-words", is_flag=True, help='Rank English words such as "the" too.')
@add_jobs_option
def run_terms(
    source: Source,
    output: Path | None,
    criterion: str | None,
    by_class: bool,
    top: int | None,
    ngrams: int,
    keep_stop_words: bool,
    n_jobs: int,
) -> None:
    """Rank the most discriminative terms, with or without labels.

    \b
    Examples:
      fuzzytext terms notes.txt
      fuzzytext terms tickets.csv --by-class --ngrams 2
      fuzzytext terms tickets.csv --criterion information-gain -n 0 -o terms.xlsx
    """
    check_output_name(output)
    if by_class and criterion not in (None, "chi-square"):
        raise click.UsageError("--by-class ranks by chi-square; omit --criterion.")
    texts, labels = read_examples(replace(source, keep_unlabelled=True), preload=["Vectorizer"])
    labelled_indices, labels = _drop_blank_labels(labels)
    has_classes = _has_distinct_labels(labels)
    criterion = _resolve_criterion(criterion, by_class=by_class, has_classes=has_classes)
    if criterion in SUPERVISED_CRITERIA and len(labels) < len(texts):
        print_warning(f"skipped {format_count(len(texts) - len(labels), 'blank label')}")
        texts, labelled_indices = texts.take(labelled_indices), np.arange(len(labels))

    vectorizer = fuzzytext.Vectorizer(
        ngram_range=(1, ngrams),
        # With idf, a term in every text has the weight 0, which these criteria treat as absence.
        weighting="nnn" if criterion in (*SUPERVISED_CRITERIA, "document-frequency") else "ltc",
        stop_words=None if keep_stop_words else "english",
        n_jobs=n_jobs,
        progress=sys.stderr.isatty(),
    )
    X = vectorizer.fit_transform(texts)
    if top is None:
        top = _DEFAULT_TERM_COUNT_PER_CLASS if by_class else _DEFAULT_TERM_COUNT
    term_count = top or X.shape[1]
    if by_class:
        table = _rank_terms_by_class(vectorizer, X, labels, term_count, n_jobs)
    else:
        y = labels if has_classes else None
        table = _rank_terms(vectorizer, X, labelled_indices, y, criterion, term_count, n_jobs)

    if output:
        write_table(output, list(table), list(table.values()), keep_formulas=source.keep_formulas)
    else:
        _print_terms(table, criterion)


def _drop_blank_labels(labels: list[Any]) -> tuple[Any, list[Any]]:
    """Return the indices and labels of the labelled rows. An empty label list is not blank."""
    is_labelled = [label not in ("", [""]) for label in labels]
    return np.flatnonzero(is_labelled), list(compress(labels, is_labelled))


def _has_distinct_labels(labels: list[Any]) -> bool:
    keys = (frozenset(label) if isinstance(label, list) else label for label in labels)
    first_key = next(keys, None)
    return any(key != first_key for key in keys)


def _resolve_criterion(criterion: str | None, *, by_class: bool, has_classes: bool) -> str:
    """Return `criterion` or its default. Raise ValueError if required labels are missing."""
    if not has_classes and (by_class or criterion in SUPERVISED_CRITERIA):
        raise ValueError(
            f"{'--by-class' if by_class else criterion} needs at least two different labels; "
            "name their column with --label"
        )
    return criterion or ("chi-square" if has_classes else "term-contribution")


def _rank_terms(
    vectorizer: Any,
    X: Any,
    labelled_indices: Any,
    labels: list[Any] | None,
    criterion: str,
    term_count: int,
    n_jobs: int,
) -> Table:
    """Return the top terms and, given the `labels` of `X[labelled_indices]`, their classes."""
    scorer = CRITERIA[criterion.replace("-", "_")]
    scores = score_terms(scorer, X, labels, None, n_jobs=n_jobs, progress=sys.stderr.isatty())
    term_indices = _find_top_indices(scores, vectorizer.document_frequency_, term_count)
    table = _build_term_table(vectorizer, term_indices, scores[term_indices])
    if labels is None:
        return table
    classes, class_scores = fuzzytext.chi_square_by_class(
        X[:, term_indices][labelled_indices], labels, n_jobs=n_jobs
    )
    best_classes: Any = zip(class_scores.argmax(axis=0), class_scores.sum(axis=0), strict=True)
    return table | {"class": [classes[index] if total else None for index, total in best_classes]}


def _rank_terms_by_class(
    vectorizer: Any, X: Any, labels: list[Any], term_count: int, n_jobs: int
) -> Table:
    classes, scores = fuzzytext.chi_square_by_class(X, labels, n_jobs=n_jobs)
    frequencies = vectorizer.document_frequency_[scores.indices]
    entries_by_class = [
        start + _find_top_indices(scores.data[start:stop], frequencies[start:stop], term_count)
        for start, stop in zip(scores.indptr[:-1], scores.indptr[1:], strict=True)
    ]
    entries, entry_counts = np.concatenate(entries_by_class), list(map(len, entries_by_class))
    table = _build_term_table(vectorizer, scores.indices[entries], scores.data[entries])
    ranks = [rank for count in entry_counts for rank in range(1, count + 1)]
    return {"class": classes.repeat(entry_counts).tolist()} | table | {"rank": ranks}


def _find_top_indices(scores: Any, frequencies: Any, count: int) -> Any:
    """Return the indices of the `count` best terms in rank order, without ranking the others."""
    candidates = np.flatnonzero(scores >= np.sort(scores)[-count:].min(initial=np.inf))
    return candidates[rank_columns(scores[candidates], frequencies[candidates])[:count]]


def _build_term_table(vectorizer: Any, term_indices: Any, scores: Any) -> Table:
    return {
        "rank": list(range(1, len(term_indices) + 1)),
        "term": vectorizer.get_term_names(term_indices),
        "score": [float(f"{score:.6g}") for score in scores.tolist()],
        "documents": vectorizer.document_frequency_[term_indices].tolist(),
    }


def _print_terms(table: Table, criterion: str) -> None:
    text_names = [name for name in table if name in ("class", "term")]
    max_score = max(map(abs, table["score"]), default=0)
    decimals = 0 if criterion == "document-frequency" else 1 if max_score >= 100 else 4
    rows = zip(
        *([cell or "" for cell in table[name]] for name in text_names),
        (f"{score:,.{decimals}f}" for score in table["score"]),
        (f"{count:,}" for count in table["documents"]),
        strict=True,
    )
    print_table([(*text_names, criterion, "documents"), *rows], left_column_count=len(text_names))
