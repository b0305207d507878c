"""`fuzzytext concepts`."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import fuzzytext
from fuzzytext.cli.formatting import print_table
from fuzzytext.cli.options import add_jobs_option, add_source_options, check_k_option
from fuzzytext.cli.output_options import add_output_option, add_report_option
from fuzzytext.cli.tables import Source, check_output_name, read_examples, write_table
lazy from fuzzytext._arrays.texts import Texts
lazy from fuzzytext.evaluation.top_terms import find_concept_terms
lazy from fuzzytext.features.stop_words import get_multilingual_stop_words
lazy from fuzzytext.report import concept_report

_ESTIMATOR_NAMES = frozendict(centroids="ConceptDecomposition", lsi="LSI", poisson="PoissonNMF")
_DEFAULT_CONCEPT_COUNT = 10
# With at least this many texts, the vocabulary is pruned with `min_df` and `max_df`.
_MIN_TEXTS_FOR_PRUNING = 50


@click.command("concepts")
@add_source_options()
@add_output_option()
@click.option(
    "--method",
    type=click.Choice(list(_ESTIMATOR_NAMES)),
    default="centroids",
    show_default=True,
    help="Cluster centroids, singular vectors, or a mixture of word counts.",
)
@click.option(
    "-k",
    "--concepts",
    "k",
    metavar="N",
    type=click.IntRange(1),
    help=f"Number of concepts.  [default: {_DEFAULT_CONCEPT_COUNT}, or one for every three texts]",
)
@click.option(
    "-n",
    "--top",
    metavar="N",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="Number of terms to list for each concept.",
)
@click.option("--keep-stop-words", is_flag=True, help='Keep "the", and terms that most texts have.')
@add_report_option
@add_jobs_option
def run_concepts(
    source: Source,
    output: Path | None,
    method: str,
    k: int | None,
    top: int,
    keep_stop_words: bool,
    report: Path | None,
    n_jobs: int,
) -> None:
    """List the concepts (topics) of the texts, each with its top terms.

    \b
    Examples:
      fuzzytext concepts notes.txt
      fuzzytext concepts news.jsonl.gz --method poisson -k 30 -o concepts.xlsx
    """
    check_output_name(output)
    estimator_name = _ESTIMATOR_NAMES[method]
    texts, _ = read_examples(replace(source, null_is_blank=True), preload=[estimator_name])
    if not any(map(str.strip, texts)):
        raise ValueError(f"{source} has no texts; check the options and the file")
    check_k_option(k, len(texts))

    runtime_options: dict[str, Any] = {"n_jobs": n_jobs, "progress": sys.stderr.isatty()}
    vectorizer, X = _vectorize_texts(texts, method, keep_stop_words, runtime_options)
    k = k or max(1, min(_DEFAULT_CONCEPT_COUNT, len(texts) // 3))
    model = getattr(fuzzytext, estimator_name)(k, **runtime_options).fit(X)
    terms_by_concept = find_concept_terms(model, vectorizer.get_feature_names_out(), top)

    if report:
        concept_report(model, vectorizer, texts, n_terms=top).save(report)
    if output:
        _write_concepts(output, terms_by_concept, source.keep_formulas)
    else:
        term_lists = (", ".join(term for term, _ in terms) for terms in terms_by_concept)
        print_table([("concept", "terms"), *enumerate(term_lists)], left_column_count=2)


def _vectorize_texts(
    texts: Texts, method: str, keep_stop_words: bool, runtime_options: dict[str, Any]
) -> tuple[Any, Any]:
    """Return a fitted `Vectorizer` and the document-term matrix."""
    vectorizer = fuzzytext.Vectorizer(
        stop_words=None if keep_stop_words else get_multilingual_stop_words(), **runtime_options
    )
    needs_counts = method == "poisson"
    if len(texts) >= _MIN_TEXTS_FOR_PRUNING:
        max_df = 1.0 if keep_stop_words else 0.6
        vectorizer.set_params(weighting="nnn" if needs_counts else "ltc", min_df=2, max_df=max_df)
        with suppress(ValueError):  # Pruning removes every term if all texts are duplicates.
            return vectorizer, vectorizer.fit_transform(texts)
    vectorizer.set_params(weighting="nnn" if needs_counts else "lsc", min_df=1, max_df=1.0)
    return vectorizer, vectorizer.fit_transform(texts)


def _write_concepts(
    output: Path, terms_by_concept: list[list[tuple[str, float]]], keep_formulas: bool
) -> None:
    rows = [
        (concept, rank, term, float(f"{weight:.6g}"))
        for concept, terms in enumerate(terms_by_concept)
        for rank, (term, weight) in enumerate(terms, 1)
    ]
    names = ["concept", "rank", "term", "weight"]
    columns = [[row[index] for row in rows] for index in range(len(names))]
    write_table(output, names, columns, keep_formulas=keep_formulas)
