"""Loading of an embedder by name or directory, through sentence-transformers."""

import importlib.util
import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

lazy from sentence_transformers import SentenceTransformer


class SavedEmbedderName(str):
    """A name or directory that was read from a model file.

    The file may be untrusted, so the name resolves only to a model that is already on this machine.
    """

    __slots__ = ()


def check_embeddings_extra() -> None:
    if importlib.util.find_spec("sentence_transformers") is None:
        raise ModuleNotFoundError(
            "an embedder given by name or directory needs sentence-transformers; "
            "install fuzzytext with its 'embeddings' extra",
            name="sentence_transformers",
        )


def load_sentence_transformer(source: str | os.PathLike[str]) -> Callable[[list[str]], Any]:
    """Return the `encode` method of a model. Code that the model ships is never run."""
    name, is_saved = str(os.fspath(source)), isinstance(source, SavedEmbedderName)
    if not name.strip():
        raise ValueError("embedder is an empty string; pass a model name, a directory or None")
    if is_saved and name.replace("\\", "/").startswith("//"):
        raise _make_unavailable_error(name)  # on Windows, this path would contact a server
    if isinstance(source, os.PathLike) and not Path(name).is_dir():
        raise ValueError(f"embedder {name!r} is not a directory; check the path")
    check_embeddings_extra()
    try:
        model = _load_model(name, _get_directory_version(Path(name)), local_files_only=is_saved)
    except OSError as error:
        if is_saved:
            raise _make_unavailable_error(name) from error
        raise ValueError(
            f"cannot load embedder {name!r}; check the name or directory: {error}"
        ) from error
    return partial(model.encode, show_progress_bar=False)


def _make_unavailable_error(name: str) -> ValueError:
    return ValueError(
        f"the model needs embedder {name!r}, which is not on this machine, and a model file cannot "
        f"start a download; if you trust that name, call load(path, embedder={name!r}) or pass it "
        "to --embedder"
    )


def _get_directory_version(path: Path) -> tuple[tuple[Path, int], ...]:
    """Return the path and modification time of each entry, or () if `path` is no directory."""
    entries = sorted(path.resolve().iterdir()) if path.is_dir() else []
    return tuple((entry, entry.lstat().st_mtime_ns) for entry in entries)


# Cross-validation folds and the tasks of a Dask worker share one loaded model.
@lru_cache(maxsize=2)
def _load_model(name: str, directory_version: object, *, local_files_only: bool) -> Any:
    """Load a model. `directory_version` is only a part of the cache key."""
    return SentenceTransformer(name, trust_remote_code=False, local_files_only=local_files_only)
