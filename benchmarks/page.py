"""Rerun the commands behind the tables in the docs, and replace the tables in place.

A comment such as `<!-- python -m benchmarks.growth -->` precedes the tables that its command
prints. Run this on an idle machine, with FUZZYTEXT_DATA set and the peers installed.
"""

import re
import shlex
import subprocess
import sys

from .datasets import corpora
from .support.options import add_filter_argument, create_parser, matches_filters
from .support.processes import REPOSITORY_ROOT

PAGES = REPOSITORY_ROOT / "docs/performance.md", REPOSITORY_ROOT / "docs/papers.md"
COMMAND_PATTERN = re.compile(r"^(<!-- python -m benchmarks\..* -->)$", re.MULTILINE)
TABLE_PATTERN = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def replace_tables(section, output):
    """Return `section` with its tables replaced by those in `output`, and its prose unchanged."""
    tables, expected_count = TABLE_PATTERN.findall(output), len(TABLE_PATTERN.findall(section))
    if len(tables) != expected_count:
        raise ValueError(
            f"the command printed {len(tables)} tables, but its section has {expected_count}"
        )
    return TABLE_PATTERN.sub(lambda _: tables.pop(0), section)


def parse_arguments(comment):
    """Return the arguments that follow `python` in a command comment."""
    return shlex.split(comment.removeprefix("<!-- python").removesuffix("-->"))


def refresh_tables(page, comment):
    """Run the command in `comment`, and rewrite its tables in `page` if it succeeds."""
    print(comment, file=sys.stderr, flush=True)
    output = subprocess.check_output(
        [sys.executable, *parse_arguments(comment)], cwd=REPOSITORY_ROOT, encoding="utf-8"
    )
    segments = COMMAND_PATTERN.split(page.read_text("utf-8"))
    section_index = segments.index(comment) + 1
    segments[section_index] = replace_tables(segments[section_index], output)
    page.write_text("".join(segments), "utf-8")


def select_commands(filters, numbers):
    """Return (page, comment) by command number, for the commands that match both selections."""
    commands = [
        (page, comment)
        for page in PAGES
        for comment in COMMAND_PATTERN.findall(page.read_text("utf-8"))
    ]
    return {
        number: (page, comment)
        for number, (page, comment) in enumerate(commands, start=1)
        if matches_filters(comment, filters) and (not numbers or number in numbers)
    }


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser, "a command")
    parser.add_argument("--list", action="store_true", help="print the numbered commands and exit")
    parser.add_argument("--only", nargs="+", type=int, metavar="N", help="numbers from --list")
    options = parser.parse_args()

    commands = select_commands(options.filters, options.only)
    if not commands:
        parser.error("no command matches; --list prints the commands")
    if options.list:
        for number, (page, comment) in commands.items():
            print(f"{number:2}  {page.name}  python {shlex.join(parse_arguments(comment))}")
        return 0
    if not corpora.DATA_DIRECTORY:
        parser.error("the pages report figures for real text; set FUZZYTEXT_DATA")
    failures = []
    for page, comment in commands.values():
        try:
            refresh_tables(page, comment)
        except (subprocess.CalledProcessError, ValueError) as error:
            failures.append(f"{comment} was not refreshed: {error}")
    return "\n".join(failures) or 0


if __name__ == "__main__":
    sys.exit(main())
