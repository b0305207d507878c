"""Print the pairwise F1 of `RecordLinker` with defaults and every column, beside Splink's.

Splink has comparisons and blocking rules written for each set. Both use a probability of 0.5 and,
to link, each query's best match. Splink is also scored at its best threshold, chosen with the
labels. Three more columns describe `RecordLinker` where it links: the percentage of queries that
still match after their partners are removed from the choices, for half of the queries and for all;
and the calibration error of each query's best candidate.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fuzzytext import RecordLinker

from .datasets import linkage_tasks
from .support.linkers import prepare_record_linker, score_pairs_with_splink
from .support.markdown import print_header, print_row
from .support.options import add_filter_argument, add_size_argument, create_parser, matches_filters
from .support.peers import UnavailableError, call_peer

SET_NAMES = (
    *linkage_tasks.MULTI_FIELD_SETS,
    "patent-companies",
    "persons-100k",
    "persons-100k-linked",
)
CALIBRATION_BIN_COUNT = 10
#: With fewer choices left after the removal of partners, the matched percentage is not measured.
MIN_CHOICE_COUNT = 50
#: The thresholds tried for Splink, as log2 odds.
SPLINK_WEIGHTS = range(-8, 41, 2)
FORMATS = (".1f", ".1f", ".1f", ".1f", ".1f", ".3f")


def compute_pairwise_f1(task, result):
    """Return the F1, in percent, of a `result` in the form that `support.linkers` describes."""
    if task.queries is None:
        sizes, group_ids = np.unique_counts(result).counts, result.tolist()
        pair_count = (sizes * (sizes - 1) // 2).sum()
        correct_count = sum(group_ids[i] == group_ids[j] for i, j in task.true_pairs)
    else:
        pairs = set(zip(*(rows.tolist() for rows in result), strict=True))
        pair_count, correct_count = len(pairs), len(pairs & task.true_pairs)
    return 200 * correct_count / (pair_count + len(task.true_pairs))


def measure_orphan_percentage(task, query_stride, n_jobs):
    """Refit without some queries' partners, and return the percentage of those that match."""
    reduced_task, orphan_rows = linkage_tasks.remove_partners(task, query_stride)
    if linkage_tasks.count_rows(reduced_task.choices) < MIN_CHOICE_COUNT:
        return np.nan
    _, matched_rows = prepare_record_linker(reduced_task, n_jobs)()
    return 100 * np.isin(orphan_rows, matched_rows).mean()


def measure_calibration_error(task, n_jobs):
    """Return the expected calibration error over bins of equal width."""
    linker = RecordLinker(threshold=0, n_jobs=n_jobs).fit(task.choices, task.queries)
    matches = linker.match(task.queries)
    pairs = zip(matches.choice.tolist(), matches.query.tolist(), strict=True)
    errors = matches.probability - [pair in task.true_pairs for pair in pairs]
    bins = (matches.probability * CALIBRATION_BIN_COUNT).astype(int)
    return np.abs(np.bincount(bins.clip(max=CALIBRATION_BIN_COUNT - 1), errors)).sum() / len(errors)


def measure_splink_f1(task, n_jobs):
    """Return Splink's F1 at a probability of 0.5, and at its best threshold."""
    try:
        left, right, weights = call_peer(score_pairs_with_splink, task, n_jobs, SPLINK_WEIGHTS[0])
    except UnavailableError as error:
        return str(error), np.nan
    scores, shape = {}, (linkage_tasks.count_rows(task.choices),) * 2
    for min_weight in SPLINK_WEIGHTS:
        result = left[weights >= min_weight], right[weights >= min_weight]
        if task.queries is None:
            # Splink's clusters are the connected components.
            graph = coo_array((np.ones(len(result[0])), result), shape)
            _, result = connected_components(graph, directed=False)
        scores[min_weight] = compute_pairwise_f1(task, result)
    return scores[0], max(scores.values())


def evaluate_task(task, options):
    """Return the cells of a row: each a number, NaN if it does not apply, or a message."""
    cells = [
        compute_pairwise_f1(task, prepare_record_linker(task, options.jobs)()),
        *((np.nan, np.nan) if options.no_peers else measure_splink_f1(task, options.jobs)),
    ]
    if task.queries is None:
        return [*cells, np.nan, np.nan, np.nan]
    orphan_percentages = [measure_orphan_percentage(task, n, options.jobs) for n in (2, 1)]
    return [*cells, *orphan_percentages, measure_calibration_error(task, options.jobs)]


def print_cells(title, cells):
    texts = (
        cell if isinstance(cell, str) else "" if np.isnan(cell) else format(cell, specification)
        for cell, specification in zip(cells, FORMATS, strict=True)
    )
    print_row(title, *texts)


def average_cells(cells):
    numbers = [cell for cell in cells if not isinstance(cell, str) and not np.isnan(cell)]
    return np.mean(numbers) if numbers else cells[0]


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser, "a set's name")
    add_size_argument(parser)
    parser.add_argument("--no-peers", action="store_true", help="measure only fuzzytext")
    parser.add_argument("--jobs", type=int, default=2, help="number of threads")
    options = parser.parse_args()

    print_header(
        "Set",
        "fuzzytext",
        "Splink",
        "Splink, best threshold",
        "Matched, half the partners removed",
        "Matched, all removed",
        "Calibration error",
    )
    for name in SET_NAMES:
        if matches_filters(name, options.filters):
            try:
                cells = evaluate_task(linkage_tasks.load_task(name, options.size), options)
            except UnavailableError as error:
                cells = [str(error), *[np.nan] * (len(FORMATS) - 1)]
            print_cells(name, cells)
    autofj_rows = [
        evaluate_task(linkage_tasks.load_task(name), options)
        for name in linkage_tasks.list_public_sets("autofj-*")
        if matches_filters(name, options.filters)
    ]
    if autofj_rows:
        means = map(average_cells, zip(*autofj_rows, strict=True))
        print_cells(f"autofj, mean of {len(autofj_rows)} tables", means)


if __name__ == "__main__":
    main()
