"""Command-line options that several benchmark commands share."""

import argparse


def create_parser(module_spec, description):
    """Create the parser of the command whose module has `module_spec` as its `__spec__`."""
    return argparse.ArgumentParser(prog=f"python -m {module_spec.name}", description=description)


def add_filter_argument(parser, subject="a row's name"):
    parser.add_argument("filters", nargs="*", metavar="FILTER", help=f"a substring of {subject}")


def add_size_argument(parser):
    parser.add_argument("--size", type=float, default=1.0, help="fraction of the full inputs")


def matches_filters(name, filters):
    """Return whether `name` contains any of `filters`. An empty list matches every name."""
    return not filters or any(substring in name for substring in filters)
