"""Signals, resource limits, and the files that a command replaces."""

import os
import signal
import subprocess
import sys

import pytest

from fuzzytext._io.atomic import open_atomic

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and owners")


def run_executable(setup, *arguments, **options):
    script = (
        f"import signal, sys\nfrom fuzzytext.__main__ import run_program\n{setup}\nrun_program()"
    )
    command = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, encoding="utf-8", check=False, **options)


INTERRUPT_IMPORT = """
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finder:
    def find_spec(name, path, target=None):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                signal.raise_signal(signal.SIGINT)  # The second one is ignored.
                print("cleaned up", file=sys.stderr)
                raise {exception}
sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize(
    ("module", "exception"), [("click", ""), ("numpy", ""), ("numpy", "ImportError")]
)
def test_interrupt_during_start_up_prints_no_traceback(write_file, module, exception):
    setup = INTERRUPT_IMPORT.format(module=module, exception=exception)
    result = run_executable(setup, "language", write_file("in.txt", "hello"))
    assert (result.returncode, result.stderr.split()) == (1, ["cleaned", "up", "Aborted!"])


@pytest.mark.parametrize("arguments", [["-m", "fuzzytext"], ["-c", "import fuzzytext as library"]])
def test_interrupt_while_importing_the_package(write_file, tmp_path, arguments):
    write_file("threadpoolctl.py", "raise KeyboardInterrupt")
    result = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert result.stderr.endswith("KeyboardInterrupt\n" if "-c" in arguments else "Aborted!\n")
    assert ("Traceback" in result.stderr) == ("-c" in arguments)


def check_workbook_failure(write_file, tmp_path, setup, line_count):
    """Run a command that fails while it writes a workbook, and check that it leaves no file."""
    path = write_file("in.txt", "good morning\n" * line_count)
    output = write_file("out.xlsx", "old")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = run_executable(setup, "language", path, "-o", output, env=environment)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {path, output})
    return result


SET_SIZE_LIMIT = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
SET_SIZE_LIMIT_FOR_ARCHIVE = (
    "import zipfile; write = zipfile.ZipFile.write\n"
    f"def limit_and_write(*arguments): {SET_SIZE_LIMIT}; write(*arguments)\n"
    "zipfile.ZipFile.write = limit_and_write"
)


# The limit is reached in the rows' temporary file, in another part, or in the archive.
@pytest.mark.parametrize(
    ("line_count", "setup"),
    [(5000, SET_SIZE_LIMIT), (1, SET_SIZE_LIMIT), (1, SET_SIZE_LIMIT_FOR_ARCHIVE)],
    ids=["rows", "parts", "archive"],
)
def test_size_limit_is_one_line_and_leaves_no_file(write_file, tmp_path, line_count, setup):
    result = check_workbook_failure(write_file, tmp_path, setup, line_count)
    assert (result.returncode, result.stderr) == (
        1,
        f"Error: {tmp_path}/out.xlsx: File too large\n",
    )


def test_termination_leaves_no_file(write_file, tmp_path):
    setup = "import zipfile\nzipfile.ZipFile.write = lambda *_: signal.raise_signal(signal.SIGTERM)"
    result = check_workbook_failure(write_file, tmp_path, setup, 1)
    assert (result.returncode, result.stderr) == (-signal.SIGTERM, "")


def test_standard_output_by_name_is_appended_to(write_file):
    log = write_file("log.txt", "old\n")
    script = (
        "from fuzzytext._io.atomic import open_atomic\n"
        "with open_atomic('/dev/stdout') as file: file.write(b'new')"
    )
    with log.open("ab") as file:
        subprocess.run([sys.executable, "-c", script], stdout=file, check=True)
    assert log.read_text() == "old\nnew"


def test_replaced_file_keeps_its_owner_and_group(write_file):
    path = write_file("out.csv", "old")
    owner, group = (
        (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    )
    os.chown(path, owner, group)
    with open_atomic(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == ("new", owner, group)


def test_read_only_file_is_refused_before_the_input_is_read(cli, write_file):
    output = write_file("out.csv", "old")
    output.chmod(0o444)
    assert "read-only" in cli.get_error("language", write_file("in.jsonl", "{broken"), "-o", output)
    with pytest.raises(PermissionError, match="read-only"), open_atomic(output) as file:
        file.write(b"new")
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("500 centers need 40 GB; lower n_clusters", "500 centers need 40 GB; lower n_clusters"),
        ("std::bad_alloc", "use fewer rows"),
        ("", "use fewer rows"),
    ],
)
def test_memory_error_shows_the_remedy(cli, write_file, monkeypatch, message, expected):
    def raise_memory_error(*_):
        raise MemoryError(message)

    monkeypatch.setattr("fuzzytext.LanguageIdentifier.decide", raise_memory_error)
    assert expected in cli.get_error("language", write_file("in.txt", "hello"))
