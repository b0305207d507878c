"""Calling a function in a new process, of this or another Python interpreter."""

import pickle
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]


def call_in_subprocess(function, *arguments, interpreter=sys.executable):
    """Return `function(*arguments)` as computed by `interpreter`, or raise its exception.

    The call and its result are pickled, so `function` must be importable by name.
    """
    with tempfile.TemporaryDirectory() as directory:
        # Peers print to stdout, so the call and its outcome are exchanged through a file.
        path = Path(directory, "call.pickle")
        path.write_bytes(pickle.dumps((function, arguments)))
        command = [interpreter, "-m", __name__, path]
        subprocess.run(command, cwd=REPOSITORY_ROOT, stdout=subprocess.DEVNULL, check=True)
        result, error = pickle.loads(path.read_bytes())
    if error is not None:
        raise error
    return result


def _execute_call(path):
    """Replace the pickled call in `path` with its pickled (result, exception)."""
    function, arguments = pickle.loads(path.read_bytes())
    try:
        outcome = function(*arguments), None
    except Exception as error:
        error.add_note(f"Raised in {sys.executable}:\n{traceback.format_exc()}")
        outcome = None, error
    path.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _execute_call(Path(sys.argv[1]))
