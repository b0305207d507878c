"""Print a Markdown table of each peer's cost divided by fuzzytext's, on one thread."""

import sys
import traceback

from .environment import print_environment
from .support.markdown import format_ratio, format_seconds, print_header, print_row
from .support.measurement import Case, Measurement, measure_case
from .support.options import add_filter_argument, add_size_argument, create_parser, matches_filters
from .support.peers import UnavailableError, call_peer, get_python_version
from .support.workload import FUZZYTEXT
from .workloads import discover_workloads

FAILED = "failed"


def try_measure_case(case):
    """Return the `Measurement` of `case`, or a string that says why there is none."""
    try:
        if case.implementation == FUZZYTEXT:
            return measure_case(case)
        return call_peer(measure_case, case)
    except UnavailableError as error:
        return str(error)
    except Exception:
        traceback.print_exc()
        return FAILED


def format_cost(result, workload):
    if not isinstance(result, Measurement):
        return result
    if workload.measures_memory:
        return f"{result.cost / 1e6:,.0f} MB"
    return format_seconds(result.cost)


def format_cost_ratio(numerator, denominator):
    are_measured = isinstance(numerator, Measurement) and isinstance(denominator, Measurement)
    if not are_measured or not denominator.cost:
        return ""
    return format_ratio(numerator.cost / denominator.cost)


def format_peer(peer, result, workload):
    """Return the label of `peer`, with its Python version if it ran in the peer interpreter."""
    label = workload.get_label(peer)
    if isinstance(result, Measurement) and result.python_version != get_python_version():
        return f"{label}, {result.python_version}"
    return label


def print_workload(case, peers):
    """Measure fuzzytext's `case`, print a row for each peer, and return whether nothing failed."""
    workload = discover_workloads()[case.workload_key]
    one_thread, two_threads = try_measure_case(case), None
    if workload.is_threaded(FUZZYTEXT) and not workload.measures_memory and one_thread != FAILED:
        two_threads = try_measure_case(case._replace(thread_count=2))
    results = {peer: try_measure_case(case._replace(implementation=peer)) for peer in peers}

    first_cells = [
        case.workload_key,
        case.dataset,
        format_cost(one_thread, workload),
        format_cost_ratio(one_thread, two_threads),
    ]
    if not peers:
        print_row(*first_cells, "", "", "")
    for peer, result in results.items():
        print_row(
            *first_cells,
            format_peer(peer, result, workload),
            format_cost(result, workload),
            format_cost_ratio(result, one_thread),
        )
        first_cells = [""] * len(first_cells)
    return FAILED not in (one_thread, two_threads, *results.values())


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser)
    add_size_argument(parser)
    parser.add_argument("--no-peers", action="store_true", help="measure only fuzzytext")
    options = parser.parse_args()

    selected = [
        (Case(key, FUZZYTEXT, dataset, options.size), [] if options.no_peers else [*workload.peers])
        for key, workload in discover_workloads().items()
        for dataset in workload.datasets
        if matches_filters(f"{key} {dataset}", options.filters)
    ]
    if not selected:
        names = "\n  ".join(discover_workloads())
        parser.error(f"no workload matches {options.filters}; the workloads are:\n  {names}")
    print_environment([peer for _, peers in selected for peer in peers], options.size)
    print_header("Workload", "Data", FUZZYTEXT, "Two threads", "Peer", "Peer's cost", "Ratio")
    succeeded = [print_workload(case, peers) for case, peers in selected]
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main())
