"""`fuzzytext language`."""

from pathlib import Path

import click

import fuzzytext
from fuzzytext.cli.options import MODEL_PATH, add_jobs_option, add_source_options
from fuzzytext.cli.output_options import add_output_option
from fuzzytext.cli.tables import Source, add_columns


@click.command("language")
@add_source_options()
@add_output_option()
@click.option("--languages", metavar="CODES", help="Candidate languages, such as en,de,fr.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="Output und below this probability.  [default: 0.1]",
)
@click.option(
    "--model",
    "model_path",
    type=MODEL_PATH,
    help="A saved LanguageIdentifier, instead of the bundled one.",
)
@add_jobs_option
def run_language(
    source: Source,
    output: Path | None,
    languages: str | None,
    min_confidence: float | None,
    model_path: Path | None,
    n_jobs: int,
) -> None:
    """Add each row's language, as a BCP-47 code or und, and a confidence.

    \b
    Examples:
      fuzzytext language reviews.csv -o reviews-by-language.csv
      fuzzytext language posts.jsonl.gz --text body --languages en,es,pt
      echo "Wo ist mein Paket?" | fuzzytext language -
    """
    identifier = fuzzytext.load(model_path) if model_path else fuzzytext.LanguageIdentifier()
    if not isinstance(identifier, fuzzytext.LanguageIdentifier):
        raise ValueError(
            f"{model_path} contains a {type(identifier).__name__}; use 'fuzzytext predict'"
        )
    identifier.n_jobs = n_jobs
    if languages is not None:
        identifier.languages = languages.replace(",", " ").split()
    if min_confidence is not None:
        identifier.min_confidence = min_confidence
    add_columns(
        source, output, ["language", "confidence"], lambda texts: identifier.decide(texts)[:2]
    )
