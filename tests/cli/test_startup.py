"""The executable, which unlike `CliRunner` runs with process-wide lazy imports."""

import datetime
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TICKETS = Path(__file__).parents[2] / "examples" / "tickets.csv"
UNUSED_MODULES = {
    "joblib.memory",
    "numpy.f2py",
    "pandas",
    "pyarrow",
    "scipy.optimize",
    "scipy.stats",
}
# Runs the executable, and prints the loaded modules as the last line of standard error.
PROGRAM_SCRIPT = """
import atexit, sys
from fuzzytext.__main__ import run_program
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
run_program()
"""


def run_python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result


def run_configured(script, *arguments):
    """Run `script` in a new process, after `configure_process`."""
    setup = "import sys; from fuzzytext.cli.startup import configure_process; configure_process()"
    run_python(f"{setup}\n{script}", *arguments)


def run_executable(*arguments):
    """Return the result of a command and the names of the modules that it loaded."""
    result = run_python(PROGRAM_SCRIPT, *arguments)
    return result, set(result.stderr.splitlines()[-1].split())


def test_help_imports_no_large_library():
    _, modules = run_executable("--help")
    assert "click" in modules
    assert modules.isdisjoint({"numpy", "scipy", "sklearn", "rich", "pyarrow", "xlsxwriter"})


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_language_imports_no_data_frame_library(tmp_path, suffix):
    _, modules = run_executable("language", TICKETS, "-o", tmp_path / f"out.{suffix}")
    assert ("pyarrow" in modules) == (suffix == "parquet")
    assert modules.isdisjoint({"pandas", "scipy", "sklearn", "pyarrow.compute"})


def test_typed_columns_do_not_import_pandas(write_file, tmp_path):
    record = {
        "text": "good morning",
        "count": 1,
        "price": 1.5,
        "is_new": True,
        "x": [{"y": 1}, None],
    }
    path = write_file("in.jsonl", json.dumps(record))
    _, modules = run_executable("language", path, "-o", tmp_path / "out.parquet")
    assert "pandas" not in modules

    times = [datetime.datetime(2024, 2, 1, 9, 30, tzinfo=datetime.UTC)] * 2
    nested = pa.array([[1], None], pa.list_(pa.timestamp("ns")))
    table = pa.table({"text": ["a", "b"], "time": times, "nested": nested})
    pq.write_table(table, path := tmp_path / "in.parquet")
    result, modules = run_executable("language", path, "--where", "text=b")
    assert "b,2024-02-01 09:30:00+00:00," in result.stdout
    assert "pandas" not in modules


def test_only_imports_of_lazy_packages_become_implicitly_lazy(write_file):
    path = write_file("example.py", "import colorsys\nlazy import wave\n")
    run_configured(
        "sys.path.append(sys.argv[1]); import example\n"
        "assert 'colorsys' in sys.modules and 'wave' not in sys.modules",
        path.parent,
    )


def test_lazy_modules_load_on_first_use():
    run_configured(
        "import sklearn.base; from sklearn.preprocessing import normalize\n"
        "assert 'scipy.stats.distributions' not in sys.modules\n"
        "assert normalize([[3, 4]]).tolist() == [[0.6, 0.8]]\n"
        "from scipy.stats import rankdata; assert list(rankdata([5, 1])) == [2, 1]\n"
        "from sklearn.utils import all_estimators; assert len(all_estimators()) > 100"
    )


def test_submodule_of_lazy_package_is_executed_once():
    run_configured(
        "from scipy.linalg._misc import norm; import scipy.linalg\n"
        "assert norm is scipy.linalg.norm is sys.modules['scipy.linalg._misc'].norm"
    )


def test_threads_can_resolve_the_same_lazy_import():
    run_configured(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "lazy from scipy import special\n"
        "results = ThreadPoolExecutor(4).map(lambda _: special.expit(0), range(4))\n"
        "assert list(results) == [0.5] * 4"
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["terms", "--by-class"],
        ["concepts", "--method", "lsi"],
        ["concepts", "--method", "poisson"],
        ["cluster", "--by-language"],
        ["dedupe"],
        ["match", TICKETS],
    ],
)
def test_lazy_imports_do_not_change_the_output(cli, arguments):
    result, modules = run_executable(*arguments, TICKETS)
    assert result.stdout == cli.run(*arguments, TICKETS).stdout
    assert modules.isdisjoint(UNUSED_MODULES)


def test_every_method_works_with_lazy_imports(tmp_path):
    options = ["--compare", "--folds", 2, "--report", tmp_path / "page.html"]
    result, _ = run_executable("train", TICKETS, "-o", tmp_path / "m", *options)
    assert "skipped the method" not in result.stderr
    assert (tmp_path / "page.html").stat().st_size > 0


@pytest.mark.parametrize(("command", "suffix"), [("cluster", "parquet"), ("concepts", "xlsx")])
def test_reports_and_binary_formats_work_with_lazy_imports(tmp_path, command, suffix):
    output, report = tmp_path / f"out.{suffix}", tmp_path / "page.html"
    run_executable(command, TICKETS, "-o", output, "--report", report)
    assert report.stat().st_size > 0
    result, _ = run_executable(
        "language", output, "--text", "text" if command == "cluster" else "term"
    )
    assert len(result.stdout.splitlines()) > 90


def test_predict_skips_unused_imports(cli, tmp_path):
    cli.run("train", TICKETS, "-o", tmp_path / "m")
    result, modules = run_executable("predict", tmp_path / "m", TICKETS)
    assert result.stdout == cli.run("predict", tmp_path / "m", TICKETS).stdout
    assert "fuzzytext.text_classifier.estimator" in modules
    assert modules.isdisjoint({*UNUSED_MODULES, "fuzzytext.text_clusterer.pipeline"})


def test_zero_jobs_is_a_usage_error(cli):
    assert "--jobs" in cli.get_error("language", TICKETS, "--jobs", 0)
