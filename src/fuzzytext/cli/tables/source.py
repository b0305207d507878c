"""The description of an input: its path and the options for reading it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from fuzzytext.cli.formatting import print_warning

STANDARD_STREAM = Path("-")
INPUT_FORMATS = frozendict(
    {
        ".csv": "csv",
        ".txt": "txt",
        **dict.fromkeys([".tsv", ".tab"], "tsv"),
        **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
        **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
        **dict.fromkeys([".parquet", ".pq"], "parquet"),
    }
)


def get_extension(path: Path) -> str:
    """Return the lowercase extension of `path`, ignoring a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@dataclass(frozen=True)
class Source:
    """An input and the options for reading it."""

    path: Path
    text_columns: tuple[str, ...] = ()
    #: None if the command reads no labels.
    label_column: str | None = None
    label_separator: str | None = None
    #: Whether a table that lacks the label column is read without labels.
    label_optional: bool = False
    #: Whether a row with a blank or null label is kept, with the label "" (or [""]).
    keep_unlabelled: bool = False
    #: The column name and value of each `--where` condition.
    where: tuple[tuple[str, str], ...] = ()
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    no_quotes: bool = False
    no_header: bool = False
    #: Whether CSV and TSV output leaves the cells that could run as formulas unescaped.
    keep_formulas: bool = False
    on_error: str = "stop"
    #: The option that sets `text_columns`, for error messages.
    text_flag: str = "--text"
    #: Whether a null text is read as "" instead of being rejected.
    null_is_blank: bool = False
    #: Whether other threads may read and write while the caller computes.
    background_io: bool = False
    #: Whether two batches may be processed at once, which can exceed a `--jobs` limit.
    concurrent_batches: bool = False
    #: The number of rows dropped so far, by reason.
    skipped_counts: Counter[str] = field(default_factory=Counter, init=False, compare=False)

    @property
    def names_columns(self) -> bool:
        """Whether the options require a table, rather than one document per line."""
        requires_labels = self.label_column and not self.label_optional
        return bool(self.text_columns or self.where or requires_labels)

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else str(self.path)

    def reject_row(self, message: str) -> None:
        """Raise ValueError for an invalid row, or only warn if `on_error` is "skip"."""
        if self.on_error == "stop":
            raise ValueError(f"{message}; fix it, or pass --on-error skip")
        print_warning(f"{message}; skipped")
