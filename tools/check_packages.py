"""Install fuzzytext as users do, outside the checkout, and run the four jobs and the command.

    python tools/check_packages.py [wheel] [sdist] [git] [--python PYTHON] [--keep DIRECTORY]

"git" installs the last commit; the others are built from the working tree and their contents are
checked. "installed" only runs the jobs, on the fuzzytext that this interpreter imports.
"""

import argparse
import csv
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

# Only the "installed" check uses it; the interpreter that builds the packages may lack it.
lazy import fuzzytext as ft

ROOT = Path(__file__).resolve().parent.parent
INSTALL_SOURCES = ("wheel", "sdist", "git")
LICENCES = ("LICENSE", "docs/language-sources.md", "docs/name-sources.md")
# Tracked files that no build or test reads.
NOT_IN_SDIST = (".ci/", ".github/")


def run_command(*command: object, cwd: Path) -> str:
    """Run `command` without PYTHONPATH and return its standard output. Exit if it fails."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    arguments = [str(word) for word in command]
    process = subprocess.run(
        arguments, cwd=cwd, env=environment, stdout=subprocess.PIPE, encoding="utf-8"
    )
    if process.returncode:
        sys.exit(f"{process.stdout}\nfailed: {' '.join(arguments)}")
    return process.stdout


def check_equal(description: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"{description}: expected {expected}, got {actual}")


def check_file_list(package: Path, actual: set[str], expected: set[str]) -> None:
    check_equal(f"missing from {package.name}", sorted(expected - actual), [])
    check_equal(f"unexpected in {package.name}", sorted(actual - expected), [])
    print(f"{package.name}: {len(actual)} files, {package.stat().st_size / 1e6:.1f} MB")


def list_tracked_files() -> set[str]:
    return set(run_command("git", "ls-files", cwd=ROOT).splitlines())


def check_sdist(sdist: Path, tracked: set[str]) -> None:
    with tarfile.open(sdist) as archive:
        actual = {member.name.partition("/")[2] for member in archive if member.isfile()}
    expected = {name for name in tracked if not name.startswith(NOT_IN_SDIST)}
    check_file_list(sdist, actual, expected | {"PKG-INFO"})


def check_wheel(wheel: Path, tracked: set[str]) -> None:
    with zipfile.ZipFile(wheel) as archive:
        paths = [Path(name) for name in archive.namelist() if not name.endswith("/")]
    compiled = {path for path in paths if path.suffix in (".so", ".pyd")}
    actual = {path.as_posix() for path in paths if path not in compiled}
    actual |= {path.as_posix().partition(".")[0] for path in compiled}

    expected = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
    modules = [Path(name).stem for name in tracked if Path(name).match("csrc/cython/*.pyx")]
    expected |= {f"fuzzytext/_native/{module}" for module in ["_core", *modules]}
    metadata_files = ["METADATA", "RECORD", "WHEEL", "entry_points.txt"]
    metadata_files += [f"licenses/{name}" for name in LICENCES]
    expected |= {
        f"{'-'.join(wheel.name.split('-')[:2])}.dist-info/{name}" for name in metadata_files
    }
    check_file_list(wheel, actual, expected)


def check_installed(directory: Path) -> None:
    check_equal("imported from the checkout", Path(ft.__file__).is_relative_to(ROOT / "src"), False)
    check_equal("identify", ft.detect_language("Wo ist der nächste Bahnhof, bitte?"), "de")

    products = ["apple", "pear", "plum", "cherry", "melon", "lemon"]
    texts = [f"refund the invoice payment for my {product} order" for product in products]
    texts += [f"password reset fails at login on the {product} app" for product in products]
    labels = ["billing"] * 6 + ["access"] * 6
    ft.save(ft.TextClassifier().fit(texts, labels), directory / "topics.model")
    check_equal(
        "classify", list(ft.load(directory / "topics.model").predict(["login fails"])), ["access"]
    )

    groups = ft.TextClusterer(2).fit(texts).labels_
    check_equal("cluster", list(groups == groups[0]), [True] * 6 + [False] * 6)

    matcher = ft.Matcher().fit(["Globex Corporation", "Acme Widgets Ltd"])
    check_equal("match", list(matcher.match(["ACME Widgets"]).choice), [1])

    command = Path(sysconfig.get_path("scripts")) / "fuzzytext"
    (directory / "in.csv").write_text("text\nOù est la gare la plus proche ?\n", "utf-8")
    run_command(command, "language", "in.csv", "-o", "out.csv", cwd=directory)
    rows = csv.DictReader((directory / "out.csv").read_text("utf-8-sig").splitlines())
    check_equal("the command", [row["language"] for row in rows], ["fr"])
    print(f"Python {sys.version.split()[0]}, {ft.runtime_info()}: the jobs and the command work")


def check_installation(install_source: str, python: str, directory: Path) -> None:
    run_command(python, "-m", "venv", "--clear", directory, cwd=directory.parent)
    venv_python = directory / ("Scripts" if os.name == "nt" else "bin") / "python"
    source: object = f"git+{ROOT.as_uri()}"
    if install_source != "git":
        run_command(venv_python, "-m", "pip", "install", "build", cwd=directory)
        tracked = list_tracked_files()
        # With no option, the wheel is built from the sdist.
        options = ["--sdist"] if install_source == "sdist" else []
        run_command(venv_python, "-m", "build", *options, "--outdir", "dist", ROOT, cwd=directory)
        [source] = directory.glob("dist/*.tar.gz" if install_source == "sdist" else "dist/*.whl")
        (check_sdist if install_source == "sdist" else check_wheel)(source, tracked)
    run_command(venv_python, "-m", "pip", "install", source, cwd=directory)
    output = run_command(venv_python, Path(__file__).resolve(), "installed", cwd=directory)
    print(f"{install_source}: {output}", end="")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sources", nargs="*", default=INSTALL_SOURCES)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--keep", type=Path, help="leave the environments in this directory")
    arguments = parser.parse_args()
    if unknown := set(arguments.sources) - {*INSTALL_SOURCES, "installed"}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as temporary:
        directory = (arguments.keep or Path(temporary)).resolve()
        directory.mkdir(parents=True, exist_ok=True)
        for install_source in arguments.sources:
            if install_source == "installed":
                check_installed(directory)
            else:
                check_installation(install_source, arguments.python, directory / install_source)


if __name__ == "__main__":
    main()
