"""Running peer libraries, some of which have no wheel for the Python that fuzzytext requires.

A peer runs in this interpreter if it is installed here, and otherwise in the peer interpreter,
whose path is in the environment variable FUZZYTEXT_PEER_PYTHON.
"""

import os
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from .processes import call_in_subprocess

PEER_PYTHON_VARIABLE = "FUZZYTEXT_PEER_PYTHON"


class UnavailableError(NotImplementedError):
    """An implementation cannot run here. asv treats NotImplementedError as a skip."""


class MissingPackageError(UnavailableError):
    """An implementation needs a Python package that this interpreter lacks."""


def get_peer_interpreter():
    """Return the path of the peer interpreter, or None if none is configured."""
    path = os.environ.get(PEER_PYTHON_VARIABLE)
    # A virtual environment's interpreter is a symbolic link, which must not be resolved.
    return Path(path).absolute() if path else None


def call_locally(function, *arguments):
    """Return `function(*arguments)`, raising MissingPackageError if a peer is not installed."""
    try:
        return function(*arguments)
    except ModuleNotFoundError as error:
        package = (error.name or "fuzzytext").partition(".")[0]
        if package == "fuzzytext":
            raise
        raise MissingPackageError(f"needs {package}") from error


def call_peer(function, *arguments):
    """Return `function(*arguments)`, using the peer interpreter if a package is missing here."""
    try:
        return call_locally(function, *arguments)
    except MissingPackageError:
        if (interpreter := get_peer_interpreter()) is None:
            raise
    return call_in_subprocess(call_locally, function, *arguments, interpreter=interpreter)


def get_python_version():
    return f"Python {sys.version_info.major}.{sys.version_info.minor}"


def get_package_versions(packages):
    """Return "name version" for each of `packages` that is installed in this interpreter."""
    versions = []
    for package in dict.fromkeys(packages):
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return versions
