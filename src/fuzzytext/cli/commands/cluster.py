"""`fuzzytext cluster`."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
lazy import numpy as np

import fuzzytext
from fuzzytext.cli.embedder_options import add_embedder_option
from fuzzytext.cli.formatting import print_warning
from fuzzytext.cli.models import CLUSTER_COLUMNS, build_cluster_columns, save_model
from fuzzytext.cli.options import add_jobs_option, add_source_options, check_k_option
from fuzzytext.cli.output_options import add_file_option, add_output_option, add_report_option
from fuzzytext.cli.summaries import print_clusters
from fuzzytext.cli.tables import Source, add_columns
lazy from fuzzytext._arrays.texts import Texts
lazy from fuzzytext.report import cluster_report

# A text counts towards the frequency of its language only with at least this confidence.
_MIN_LANGUAGE_CONFIDENCE = 0.8


@click.command("cluster")
@add_source_options()
@add_output_option()
@click.option(
    "-k",
    "--clusters",
    "k",
    metavar="N",
    type=click.IntRange(1),
    help="Number of clusters.  [default: estimated from the texts]",
)
@click.option(
    "--by-language", is_flag=True, help="Cluster each language separately, with -k clusters each."
)
@add_embedder_option
@add_file_option("--save", "MODEL", "Save the model, so that 'predict' can assign new texts.")
@add_report_option
@add_jobs_option
def run_cluster(
    source: Source,
    output: Path | None,
    k: int | None,
    by_language: bool,
    embedder: str | None,
    save: Path | None,
    report: Path | None,
    n_jobs: int,
) -> None:
    """Add each row's cluster, the cluster's name, and the row's membership in it.

    A text that is far from every cluster gets the cluster -1. A summary is printed to standard
    error.

    \b
    Examples:
      fuzzytext cluster feedback.csv -o grouped.xlsx --report clusters.html
      fuzzytext cluster tickets.csv -k 3 --by-language --save tickets.clusters
      fuzzytext cluster survey.csv --embedder sentence-transformers/all-MiniLM-L6-v2
    """
    model = None

    def cluster_texts(texts: Texts) -> list[Any]:
        nonlocal model
        check_k_option(k, len(texts))
        model = fuzzytext.TextClusterer(
            k or "auto", embedder=embedder, n_jobs=n_jobs, progress=sys.stderr.isatty()
        )
        model.fit(texts, groups=_assign_common_languages(texts, n_jobs) if by_language else None)
        if report:
            cluster_report(model, texts, n_jobs=n_jobs).save(report)
        if save:
            save_model(model, save)
        return build_cluster_columns(model, model.find_top_memberships().values, model.labels_)

    source = replace(source, null_is_blank=True)
    add_columns(
        source, output, CLUSTER_COLUMNS, cluster_texts, streaming=False, preload=["TextClusterer"]
    )
    if model is not None:
        print_clusters(model, group_heading="language", err=True)
    else:
        print_warning("there are no rows, so nothing was clustered or saved")


def _assign_common_languages(texts: Texts, n_jobs: int) -> Any:
    """Return each text's language, restricted to the languages with enough texts to cluster.

    Return None if no text has an identifiable language.
    """
    languages, confidence, _ = fuzzytext.LanguageIdentifier(n_jobs=n_jobs).decide(texts)
    is_identified = languages != "und"
    if not is_identified.any():
        return None
    is_confident = is_identified & (confidence >= _MIN_LANGUAGE_CONFIDENCE)
    counts = Counter(languages[is_confident if is_confident.any() else is_identified])
    min_count = min(_compute_min_language_count(len(texts)), max(counts.values()))
    common_languages = [code for code, count in counts.items() if count >= min_count]
    rare_indices = np.flatnonzero([code not in common_languages for code in languages])
    if len(rare_indices):
        identifier = fuzzytext.LanguageIdentifier(common_languages, n_jobs=n_jobs)
        posteriors = identifier.predict_proba(texts.take(rare_indices))
        posteriors *= [counts[code] for code in identifier.classes_]
        languages[rare_indices] = identifier.classes_[posteriors.argmax(axis=1)]
    return languages


def _compute_min_language_count(text_count: int) -> float:
    """Return how many of `text_count` texts a language needs to be clustered separately."""
    small_corpus_count = max(2, min(text_count / 10, 5))
    # Misidentified texts increase with the corpus size, but far more slowly than the texts of its
    # actual languages, so the threshold of 2% is capped at the square root.
    return max(small_corpus_count, min(text_count / 50, text_count**0.5))
