"""Print the percentage of corrupted names whose best match is the original, with the peers'.

Then print the pairwise F1 on one column of the public linkage sets, and the percentage of queries
that still match after their partners are removed from the choices.

All matchers use default settings, except that RapidFuzz is given its case-folding processor.
"""

import re

import numpy as np

from fuzzytext import Matcher

from .datasets import corpora, linkage_tasks, name_samples
from .linkage_accuracy import compute_pairwise_f1
from .support import baselines
from .support.markdown import print_header, print_row
from .support.options import create_parser
from .support.peers import UnavailableError, call_peer

NO_MATCH = -1
#: The column to match on, for each pattern of set names. None joins every column.
ONE_COLUMN_SETS = {
    "abt-buy": "name",
    "amazon-google": "title",
    "dblp-acm": "title",
    "febrl4": None,
    "autofj-*": None,
}
#: The same for the sets to deduplicate, for which only fuzzytext is measured.
DEDUPLICATION_SETS = {
    "patent-companies": None,
    "cora": "title",
    "febrl3": None,
    "abstracts-digital-work": None,
}


def match_with_fuzzytext(choices, queries):
    return Matcher().fit(choices).best(queries)[0].filled(NO_MATCH)


MATCHERS = {
    "fuzzytext": match_with_fuzzytext,
    "string_grouper": baselines.match_with_string_grouper,
    "rapidfuzz": baselines.match_with_rapidfuzz,
}


def get_first_word(name):
    return re.sub(r"\W", "", name.split()[0].lower())


def evaluate_matchers(choices, queries, expected):
    """Return each matcher's percentage of `expected` indices, or the reason it is unavailable."""
    scores = []
    for match in MATCHERS.values():
        try:
            scores.append(100 * np.mean(np.equal(call_peer(match, choices, queries), expected)))
        except UnavailableError as error:
            scores.append(str(error))
    return scores


def print_scores(title, scores):
    print_row(title, *(score if isinstance(score, str) else f"{score:.1f}" for score in scores))


def print_corruption_scores(choices, query_count):
    rows = []
    for seed, (title, edits) in enumerate(name_samples.CORRUPTIONS.items()):
        expected = np.arange(query_count) + seed * query_count
        queries = name_samples.corrupt_names([choices[i] for i in expected], edits, seed)
        rows.append(evaluate_matchers(choices, queries, expected))
        print_scores(title, rows[-1])
    columns = zip(*rows, strict=True)
    print_scores("Mean", (s[0] if isinstance(s[0], str) else np.mean(s) for s in columns))


def print_rejection_scores(choices, absent_names, query_count):
    # Many absent names resemble a choice, such as another share class of the same fund.
    first_words = set(map(get_first_word, choices))
    unrelated_names = [name for name in absent_names if get_first_word(name) not in first_words]
    for title, queries in (
        ("Absent name", absent_names),
        ("Absent name with a new first word", unrelated_names),
    ):
        scores = evaluate_matchers(choices, queries[:query_count], NO_MATCH)
        print_scores(f"{title}, left unmatched", scores)


def read_column(table, column):
    columns = table.values() if column is None else [table[column]]
    return [" ".join(filter(None, values)) for values in zip(*columns, strict=True)]


def measure_linking(match, name, column):
    """Return the F1, and the percentage of queries without a partner that match."""

    def find_best_choices(task):
        texts = (read_column(table, column) for table in (task.choices, task.queries))
        return np.array(call_peer(match, *texts), int)

    task = linkage_tasks.load_task(name)
    choices = find_best_choices(task)
    (rows,) = np.nonzero(choices != NO_MATCH)
    reduced_task, orphan_rows = linkage_tasks.remove_partners(task, 2)
    is_matched = find_best_choices(reduced_task)[orphan_rows] != NO_MATCH
    return compute_pairwise_f1(task, (choices[rows], rows)), 100 * is_matched.mean()


def print_one_column_scores(matchers):
    print_header("One column: F1 / orphans matched", *matchers)
    for pattern, column in ONE_COLUMN_SETS.items():
        if not (names := linkage_tasks.list_public_sets(pattern)):
            continue
        cells = []
        for match in matchers.values():
            try:
                scores = np.mean([measure_linking(match, name, column) for name in names], axis=0)
                cells.append("{:.1f} / {:.1f}".format(*scores))
            except UnavailableError as error:
                cells.append(str(error))
        print_row(pattern, *cells)


def print_deduplication_scores():
    print_header("One column, deduplicated", "F1")
    for pattern, column in DEDUPLICATION_SETS.items():
        for task in map(linkage_tasks.load_task, linkage_tasks.list_public_sets(pattern)):
            groups = Matcher().fit(read_column(task.choices, column)).duplicates()
            print_scores(task.name, [compute_pairwise_f1(task, groups)])


def main():
    parser = create_parser(__spec__, __doc__)
    parser.add_argument("--choices", type=int, default=50_000, help="names to match against")
    parser.add_argument("--queries", type=int, default=300, help="queries for each row")
    options = parser.parse_args()
    names = corpora.load_names()
    choices, absent_names = names[: options.choices], names[options.choices :]
    print_header("Corruption", *MATCHERS)
    print_corruption_scores(choices, options.queries)
    print_rejection_scores(choices, absent_names, options.queries)
    # RapidFuzz has no default threshold, so it would match every query.
    print()
    print_one_column_scores({name: MATCHERS[name] for name in ("fuzzytext", "string_grouper")})
    print()
    print_deduplication_scores()


if __name__ == "__main__":
    main()
