"""The command that rewrites the tables in the docs."""

import sys

import pytest

lazy from benchmarks import page
lazy from benchmarks.workloads import discover_workloads


def test_refresh_replaces_only_the_tables_of_its_command(tmp_path):
    path, comment = tmp_path / "page.md", "<!-- python -m benchmarks.environment -->"
    next_section = "\nAfter.\n\n<!-- python -m benchmarks.growth -->\n| unchanged |\n"
    path.write_text(f"Before.\n\n{comment}\n| old |\n| --- |\n{next_section}")
    page.refresh_tables(path, comment)
    text = path.read_text()
    assert text.startswith(f"Before.\n\n{comment}\n| CPU |")
    assert text.endswith(f" |\n{next_section}")
    assert f"Python {sys.version_info.major}.{sys.version_info.minor}" in text


def test_table_count_mismatch_raises():
    with pytest.raises(ValueError, match="printed 2 tables"):
        page.replace_tables("| old |\n", "| one |\n\n| two |\n")


def test_number_selects_one_command():
    commands = page.select_commands([], None)
    assert page.select_commands([], [2]) == {2: commands[2]}


def test_every_table_has_a_command():
    for path in page.PAGES:
        introduction, *segments = page.COMMAND_PATTERN.split(path.read_text("utf-8"))
        comments = segments[::2]
        assert not page.TABLE_PATTERN.search(introduction)
        assert len(set(comments)) == len(comments) > 0
        for comment in comments:
            module = page.parse_arguments(comment)[1]
            assert (page.REPOSITORY_ROOT / f"{module.replace('.', '/')}.py").exists()


def test_every_ratios_filter_matches_a_workload():
    names = [
        f"{key} {dataset}"
        for key, workload in discover_workloads().items()
        for dataset in workload.datasets
    ]
    for _, comment in page.select_commands(["benchmarks.ratios"], None).values():
        arguments = page.parse_arguments(comment)[2:]
        for substring in arguments[2:] if arguments[0] == "--size" else arguments:
            assert any(substring in name for name in names), substring
