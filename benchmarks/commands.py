"""Time each command on a large file, compared with the same work in a running Python process.

The baseline is the Python call on the same texts in memory, plus the time that the faster of polars
and pyarrow takes to read the file and, if the command has an output file, write it. The command
starts a new process, so its time on 200 rows is shown as its start-up cost.
"""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import polars as pl
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

import fuzzytext

from .datasets import corpora
from .environment import print_environment
from .support.markdown import format_ratio, print_header, print_row
from .support.options import create_parser
from .support.timing import run_timed

FORMATS = ("csv", "tsv", "jsonl", "parquet", "txt")
CORPUS_LOADERS = {
    "short": corpora.load_language_texts,
    "long": lambda: corpora.load_topics("20newsgroups"),
}
STARTUP_ROW_COUNT = 200
FIXTURE_ROW_COUNT = 5000


@dataclass(frozen=True)
class Command:
    #: A template with the fields {input}, {output}, {model}, {choices} and {directory}.
    arguments: str
    #: The Python call, given the texts, their labels and the `Fixtures`.
    call: Callable
    needs_labels: bool = False


COMMANDS = {
    "language": Command(
        "{input} -o {output}",
        lambda texts, labels, fixtures: fuzzytext.LanguageIdentifier().decide(texts),
    ),
    "predict": Command(
        "{model} {input} -o {output}", lambda texts, labels, fixtures: fixtures.model.decide(texts)
    ),
    "evaluate": Command(
        "{model} {input}",
        lambda texts, labels, fixtures: fixtures.model.score(texts, labels),
        needs_labels=True,
    ),
    "train": Command(
        "{input} -o {directory}/trained",
        lambda texts, labels, fixtures: fuzzytext.TextClassifier().fit(texts, labels),
        needs_labels=True,
    ),
    "match": Command(
        "{input} {choices} -o {output}",
        lambda texts, labels, fixtures: fuzzytext.Matcher().fit(fixtures.texts).best(texts),
    ),
    "dedupe": Command(
        "{input} -o {output}",
        lambda texts, labels, fixtures: fuzzytext.Matcher().fit(texts).duplicates(),
    ),
    "cluster": Command(
        "{input} -k 20 -o {output}",
        lambda texts, labels, fixtures: fuzzytext.TextClusterer(20).fit(texts),
    ),
    "terms": Command(
        "{input} --criterion term-contribution",
        lambda texts, labels, fixtures: fuzzytext.term_contribution(
            fuzzytext.Vectorizer(stop_words="english").fit_transform(texts)
        ),
    ),
    "concepts": Command(
        "{input}",
        lambda texts, labels, fixtures: fuzzytext.ConceptDecomposition(10).fit(
            fuzzytext.Vectorizer(min_df=2, max_df=0.6, stop_words="english").fit_transform(texts)
        ),
    ),
}


class Fixtures:
    """The choices for `match` and the model for `predict`, built from a corpus's first rows."""

    def __init__(self, corpus, directory):
        self.texts, labels = (column[:FIXTURE_ROW_COUNT] for column in CORPUS_LOADERS[corpus]())
        self.model = fuzzytext.TextClassifier().fit(self.texts, labels)
        self.paths = {"model": directory / "model", "choices": directory / "choices.parquet"}
        fuzzytext.save(self.model, self.paths["model"])
        pl.DataFrame({"text": self.texts}).write_parquet(self.paths["choices"])


def build_table(corpus, megabytes):
    """Return the corpus as a data frame, repeated to fill about `megabytes` as CSV."""
    texts, labels = CORPUS_LOADERS[corpus]()
    row_bytes = sum(len(text.encode()) + 12 for text in texts) / len(texts)
    rows = list(islice(cycle(zip(texts, labels, strict=True)), int(megabytes * 1e6 / row_bytes)))
    return pl.DataFrame(rows, ["text", "label"], orient="row").with_row_index("id")


def write_table_file(frame, path):
    if path.suffix == ".txt":
        lines = frame.select(pl.col("text").str.replace_all(r"[\r\n\x1f]", " "))
        lines.write_csv(path, include_header=False, quote_style="never")
    elif path.suffix in (".csv", ".tsv"):
        frame.write_csv(path, separator="," if path.suffix == ".csv" else "\t")
    elif path.suffix == ".jsonl":
        frame.write_ndjson(path)
    else:
        frame.write_parquet(path, compression="snappy")


def measure_library_io(path, output):
    """Return the seconds of the fastest read, plus the fastest write if `output` is not None."""
    delimiter = {".csv": ",", ".tsv": "\t"}.get(path.suffix)
    parse_options = delimiter and pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True
    )
    readers = {
        ".jsonl": [lambda: pl.read_ndjson(path), lambda: pyarrow.json.read_json(path)],
        ".parquet": [lambda: pl.read_parquet(path), lambda: pyarrow.parquet.read_table(path)],
        ".txt": [lambda: pl.read_lines(path)],
    }.get(
        path.suffix,
        [
            lambda: pl.read_csv(path, separator=delimiter),
            lambda: pyarrow.csv.read_csv(path, parse_options=parse_options),
        ],
    )
    read_seconds = min(map(measure_seconds, readers))
    if output is None:
        return read_seconds
    frame = readers[0]()
    table = frame.to_arrow()
    writers = [lambda: write_table_file(frame, output)]
    if output.suffix == ".parquet":
        writers.append(lambda: pyarrow.parquet.write_table(table, output))
    elif output.suffix != ".jsonl":
        options = pyarrow.csv.WriteOptions(delimiter=delimiter or ",")
        writers.append(lambda: pyarrow.csv.write_csv(table, output, options))
    return read_seconds + min(map(measure_seconds, writers))


def measure_seconds(call):
    """Return the best time of three runs, or of fewer once they total five seconds."""
    times = []
    while len(times) < 3 and sum(times) < 5:
        times.append(run_timed(call)[1])
    return min(times)


def run_command(arguments):
    command = [sys.executable, "-m", "fuzzytext", *arguments]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def measure_peak_megabytes(arguments):
    # A child inherits its parent's peak size, so a small intermediate process starts the command.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", script, sys.executable, "-m", "fuzzytext", *arguments]
    return int(subprocess.check_output(command)) / (1e6 if sys.platform == "darwin" else 1e3)


def write_inputs(frame, directory, file_format):
    """Write the start-up, quarter-size and full-size input files, and return their paths."""
    row_counts = {"startup": STARTUP_ROW_COUNT, "quarter": len(frame) // 4, "full": len(frame)}
    paths = {size: directory / f"{size}.{file_format}" for size in row_counts}
    for size, path in paths.items():
        write_table_file(frame.head(row_counts[size]), path)
    return paths


def measure_command(name, input_paths, fields, call_seconds, includes_memory):
    """Return the table cells for the command `name`. `fields` fills its argument template."""
    template = COMMANDS[name].arguments
    arguments = {
        size: [name, *(word.format(input=path, **fields) for word in template.split())]
        for size, path in input_paths.items()
    }
    startup_seconds = measure_seconds(partial(run_command, arguments["startup"]))
    total_seconds = measure_seconds(partial(run_command, arguments["full"]))
    output = fields["output"] if "{output}" in template else None
    io_seconds = measure_library_io(input_paths["full"], output)
    baseline_seconds = call_seconds + io_seconds
    cells = [f"{cost:.2f} s" for cost in (total_seconds, startup_seconds, call_seconds, io_seconds)]
    cells.append(format_ratio(total_seconds / baseline_seconds))
    cells.append(format_ratio((total_seconds - startup_seconds) / baseline_seconds))
    if includes_memory:
        peaks = (measure_peak_megabytes(arguments[size]) for size in ("quarter", "full"))
        cells.append(" and ".join(f"{peak:,.0f} MB" for peak in peaks))
    return cells


def print_corpus(corpus, options, directory):
    frame, fixtures = build_table(corpus, options.megabytes), Fixtures(corpus, directory)
    texts, labels = frame["text"].to_list(), frame["label"].to_list()

    @cache
    def measure_call(name):
        return measure_seconds(lambda: COMMANDS[name].call(texts, labels, fixtures))

    for file_format in options.formats:
        input_paths = write_inputs(frame, directory, file_format)
        output = directory / f"output.{'csv' if file_format == 'txt' else file_format}"
        fields = {"output": output, "directory": directory, **fixtures.paths}
        for name in options.commands:
            if COMMANDS[name].needs_labels and file_format == "txt":
                continue
            cells = measure_command(name, input_paths, fields, measure_call(name), options.memory)
            print_row(name, f"{corpus} {file_format}", *cells)


def main():
    parser = create_parser(__spec__, __doc__)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--texts", nargs="+", choices=CORPUS_LOADERS, default=list(CORPUS_LOADERS))
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--memory", action="store_true", help="also measure peak memory")
    options = parser.parse_args()

    print_environment(["polars", "pyarrow"], options.megabytes / 100)
    compileall.compile_dir(Path(fuzzytext.__file__).parent, quiet=1)  # As pip does on install.
    help_seconds = measure_seconds(lambda: run_command(["--help"]))
    print(f"`--help` takes {help_seconds * 1e3:.0f} ms.\n")
    titles = ["Command", "Data", "Time", "Start-up", "Python call", "Library I/O"]
    titles += ["Ratio", "Ratio without start-up"]
    print_header(*titles, *(["Peak memory on 25% and 100%"] if options.memory else []))
    for corpus in options.texts:
        with tempfile.TemporaryDirectory() as directory:
            print_corpus(corpus, options, Path(directory))


if __name__ == "__main__":
    main()
