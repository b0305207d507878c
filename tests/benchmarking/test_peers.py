"""Running a peer in the peer interpreter when this one lacks it."""

import importlib
import os
import sys

import pytest

lazy from benchmarks.support import peers


@pytest.fixture
def call_missing_peer(tmp_path, monkeypatch):
    """Provide a function that imports `example_peer`, a module that this process cannot find."""
    (tmp_path / "adapter").mkdir()
    (tmp_path / "adapter/example_adapter.py").write_text(
        "def get_value():\n    import example_peer\n    return example_peer.VALUE\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "adapter")
    for directory in (tmp_path, tmp_path / "adapter"):
        monkeypatch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
    yield importlib.import_module("example_adapter").get_value
    del sys.modules["example_adapter"]


def test_missing_peer_runs_in_the_peer_interpreter(call_missing_peer, tmp_path, monkeypatch):
    (tmp_path / "example_peer.py").write_text("VALUE = 7")
    monkeypatch.setenv(peers.PEER_PYTHON_VARIABLE, sys.executable)
    assert peers.call_peer(call_missing_peer) == 7


@pytest.mark.parametrize("interpreter", ["", sys.executable], ids=["unset", "set"])
def test_peer_missing_everywhere_is_reported(call_missing_peer, interpreter, monkeypatch):
    monkeypatch.setenv(peers.PEER_PYTHON_VARIABLE, interpreter)
    with pytest.raises(peers.MissingPackageError, match="needs example_peer"):
        peers.call_peer(call_missing_peer)
