"""The command line.

Modules in this package import NumPy, scikit-learn, rich and the file-format libraries lazily, so
that `--help` loads none of them.
"""

import io
import sys

import click

from fuzzytext.cli.commands.cluster import run_cluster
from fuzzytext.cli.commands.concepts import run_concepts
from fuzzytext.cli.commands.dedupe import run_dedupe
from fuzzytext.cli.commands.evaluate import run_evaluate
from fuzzytext.cli.commands.info import run_info
from fuzzytext.cli.commands.language import run_language
from fuzzytext.cli.commands.match import run_match
from fuzzytext.cli.commands.predict import run_predict
from fuzzytext.cli.commands.terms import run_terms
from fuzzytext.cli.commands.train import run_train
from fuzzytext.cli.errors import ErrorReportingGroup


@click.group(
    cls=ErrorReportingGroup,
    commands=[
        run_language,
        run_train,
        run_predict,
        run_evaluate,
        run_cluster,
        run_match,
        run_dedupe,
        run_terms,
        run_concepts,
        run_info,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fuzzytext", message="fuzzytext %(version)s")
def main() -> None:
    """Identify, classify, cluster and match text in any script, with a confidence for each result.

    INPUT is a CSV, TSV, JSON Lines or Parquet file, a workbook, a text file with one document per
    line, a directory with one document per file, or - for standard input.

    \b
    Examples:
      fuzzytext language reviews.csv
      fuzzytext train tickets.csv -o tickets.model
      fuzzytext predict tickets.model new-tickets.csv -o sorted.xlsx
      fuzzytext evaluate tickets.model checked.jsonl
      fuzzytext cluster feedback.csv -o grouped.csv --report clusters.html
      fuzzytext match invoices.csv suppliers.csv --text name
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Labels may contain characters that the locale's encoding cannot represent.
        sys.stdout.reconfigure(errors="backslashreplace")
