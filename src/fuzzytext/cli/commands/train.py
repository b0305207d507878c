"""`fuzzytext train`."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

import fuzzytext
from fuzzytext._base.method_names import METHODS
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.cli.embedder_options import add_embedder_option
from fuzzytext.cli.formatting import (
    escape_unprintable,
    format_count,
    format_names,
    print_table,
    print_warning,
)
from fuzzytext.cli.models import save_model
from fuzzytext.cli.options import add_jobs_option, add_source_options
from fuzzytext.cli.output_options import add_output_option, add_report_option
from fuzzytext.cli.summaries import print_held_out_scores, print_scores
from fuzzytext.cli.tables import Source, read_examples
from fuzzytext.cli.tables.header import normalize_name
lazy from fuzzytext._arrays.texts import Texts
lazy from fuzzytext.evaluation.cross_validation import assign_folds, cross_validate
lazy from fuzzytext.evaluation.scores import Scores
lazy from fuzzytext.features.embedding import Embedder
lazy from fuzzytext.report.classifiers import make_scores_report

#: A method's cross-validated scores, and the seconds that all its folds took.
type _Trial = tuple[Scores, float]


class _Validation(NamedTuple):
    """The result of cross-validation for the method that is saved."""

    method: str
    # Not `Scores`: NamedTuple evaluates its annotations, which would import NumPy for `--help`.
    scores: Any
    fold_count: int
    #: The table of `--compare`, with its header; empty without that option.
    comparison: list[list[str]]


@click.command("train")
@add_source_options(labels=True)
@add_output_option("Where to save the model.", required=True)
@click.option(
    "--method",
    metavar="NAME",
    type=click.Choice(METHODS),
    help=f"{', '.join(METHODS)}.  [default: auto, or the best of --compare]",
)
@click.option(
    "--folds",
    metavar="N",
    type=click.IntRange(2),
    help="Cross-validate, and print the scores of 'evaluate'.  "
    "[default: 5 with --compare or --report]",
)
@click.option("--compare", is_flag=True, help="Cross-validate every method on the same folds.")
@add_embedder_option
@add_report_option
@add_jobs_option
def run_train(
    source: Source,
    output: Path,
    method: str | None,
    folds: int | None,
    compare: bool,
    embedder: str | None,
    report: Path | None,
    n_jobs: int,
) -> None:
    """Train a classifier on labelled texts.

    \b
    Examples:
      fuzzytext train tickets.csv -o tickets.model
      fuzzytext train tickets.csv -o tickets.model --compare --report tickets.html
      fuzzytext train mail.xlsx --text subject --text body --label team -o mail.model
      fuzzytext train news.jsonl.gz --where split=train --folds 10 -o news.model
      fuzzytext train intents.csv --embedder sentence-transformers/all-MiniLM-L6-v2 -o a.model
    """
    texts, labels = read_examples(source, preload=["TextClassifier"])
    is_multilabel = isinstance(labels[0], list)
    class_sizes = Counter([label for row in labels for label in row] if is_multilabel else labels)
    _warn_about_labels(class_sizes)

    validation = None
    # With fewer than two classes, skip validation so that `fit` raises the error.
    if (folds or compare or report) and len(class_sizes) > 1:
        fold_indices = assign_folds(texts, labels, folds)
        validation = _validate_methods(
            texts,
            labels,
            fold_indices,
            method,
            compare=compare,
            for_report=bool(report),
            embedder=_memoize_embedder(embedder) if embedder else None,
            n_jobs=n_jobs,
        )
        method = validation.method

    model = fuzzytext.TextClassifier(
        method or "auto", embedder=embedder, n_jobs=n_jobs, progress=sys.stderr.isatty()
    )
    save_model(model.fit(texts, labels), output)
    if report and validation:
        description = (
            f"The {method} method on {source.path.name}, "
            f"cross-validated in {validation.fold_count} folds"
        )
        make_scores_report(
            validation.scores, description, validation.comparison, n_jobs=n_jobs
        ).save(report)

    document_count = format_count(len(texts), "document")
    click.echo(f"Trained on {document_count} with {format_count(len(class_sizes), 'label')}.")
    if validation:
        _print_validation(validation)
    else:
        print_held_out_scores(model)
        if model.held_out_macro_f1_ is not None:
            click.echo(f"Macro-F1 of {model.method_}: {model.held_out_macro_f1_:.3f}")
    click.echo(escape_unprintable(f"Saved the {model.method_} model to {output}."))


def _memoize_embedder(name: str) -> Callable[[list[str]], Any]:
    """Return an embedder that encodes each text once for all folds and methods."""
    embedder = Embedder(name)
    vector_by_text: dict[str, Any] = {}

    def embed_texts(texts: list[str]) -> list[Any]:
        new_texts = [text for text in texts if text not in vector_by_text]
        vector_by_text.update(zip(new_texts, embedder.embed_texts(new_texts), strict=True))
        return [vector_by_text[text] for text in texts]

    return embed_texts


def _validate_methods(
    texts: Texts,
    labels: list[Any],
    fold_indices: Any,
    requested_method: str | None,
    *,
    compare: bool,
    for_report: bool,
    embedder: Callable[[list[str]], Any] | None,
    n_jobs: int,
) -> _Validation:
    """Cross-validate `requested_method`, or every method if `compare` is true.

    Without a `requested_method`, select the method with the best scores. A method that fails is
    skipped with a warning, unless it is the requested one (by default, "auto").
    """
    required_method = requested_method or "auto"
    methods = METHODS if compare else (required_method,)
    trials: dict[str, _Trial] = {}
    with open_progress_bar(sys.stderr.isatty(), "Cross-validating") as update_progress:
        for completed_count, method in enumerate(methods, 1):
            model = fuzzytext.TextClassifier(method, embedder=embedder, n_jobs=n_jobs)
            start_time = time.perf_counter()
            try:
                scores = cross_validate(model, texts, labels, fold_indices, detailed=for_report)
                trials[method] = scores, time.perf_counter() - start_time
            except (ValueError, MemoryError) as error:
                if method == required_method:
                    raise
                print_warning(f"skipped the method {method}: {error}")
            if update_progress:
                update_progress(completed_count, len(methods))
    selected = requested_method or max(
        trials, key=lambda name: [*trials[name][0].main_scores.values()]
    )
    comparison = _build_comparison_table(trials, selected) if compare else []
    return _Validation(selected, trials[selected][0], fold_indices.max() + 1, comparison)


def _build_comparison_table(trials: dict[str, _Trial], saved_method: str) -> list[list[str]]:
    metric_name = "micro-F1" if trials[saved_method][0].multilabel else "accuracy"
    rows = [["method", metric_name, "macro-F1", "seconds", ""]]
    for method, (scores, seconds) in trials.items():
        metric = next(iter(scores.main_scores.values()))
        marker = "saved" if method == saved_method else ""
        rows.append([method, f"{metric:.3f}", f"{scores.macro.f1:.3f}", f"{seconds:.2f}", marker])
    return rows


def _print_validation(validation: _Validation) -> None:
    if validation.comparison:
        click.echo(f"\nMethods on the same {validation.fold_count} folds:")
        print_table(validation.comparison)
    click.echo(f"\nCross-validation of {validation.method}, in {validation.fold_count} folds:")
    print_scores(validation.scores)
    click.echo()


def _warn_about_labels(class_sizes: Counter[str]) -> None:
    """Warn about labels that differ only in case or width, and about classes with one example."""
    variants_by_key = defaultdict(list)
    for label in sorted(class_sizes):
        variants_by_key[normalize_name(label)].append(label)
    for variants in variants_by_key.values():
        if len(variants) > 1:
            print_warning(
                f"the labels {format_names(variants)} differ only in case or width; each is a class"
            )
    if singletons := sorted(label for label, size in class_sizes.items() if size == 1):
        print_warning(
            f"only one example of {format_names(singletons)}; add more for reliable predictions"
        )
