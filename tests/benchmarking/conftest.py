from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _make_benchmarks_importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    # Importing `benchmarks` deletes these variables; monkeypatch restores them afterwards.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "FUZZYTEXT_PEER_PYTHON"):
        monkeypatch.delenv(name, raising=False)
