"""The model file: safetensors arrays, with a JSON description and a checksum as metadata."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from fuzzytext._io.atomic import open_atomic

FORMAT_VERSION = 3

type Arrays = dict[str, NDArray[Any]]
type PathLike = str | os.PathLike[str]

_DTYPES = {"BOOL": "?", "C64": "<c8"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}"
    for kind in "uif"
    for size in (1, 2, 4, 8)
    if (kind, size) != ("f", 1)
}


def _compute_checksum(description: object, arrays: Arrays) -> int:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    checksum = zlib.crc32(json.dumps([description, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def _convert_to_stored_layout(array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` as `read_model` will: contiguous and little-endian."""
    dtype = array.dtype.newbyteorder("<")
    if dtype not in map(np.dtype, _DTYPES.values()):
        raise TypeError(
            f"cannot save an array of dtype {array.dtype}, which safetensors lacks; "
            "convert the labels or parameters that have it, or use pickle"
        )
    return np.ascontiguousarray(array, dtype)


def write_model(path: PathLike, description: object, arrays: Arrays) -> None:
    arrays = {name: _convert_to_stored_layout(array) for name, array in arrays.items()}
    header = {
        "format": FORMAT_VERSION,
        "model": description,
        "checksum": _compute_checksum(description, arrays),
    }
    # Use a single metadata key: safetensors writes several in a nondeterministic order.
    content = save(arrays, {"fuzzytext": json.dumps(header, sort_keys=True)})
    with open_atomic(path) as file:
        file.write(content)


def read_model(path: PathLike) -> tuple[Any, Arrays, int]:
    """Return the description, the arrays and the format version."""
    try:
        with _open_model_file(path) as (stream, file):
            header = json.loads((file.metadata() or {})["fuzzytext"])
            if not (is_newer := header["format"] > FORMAT_VERSION):
                arrays = _read_arrays(stream, file)
                if header["checksum"] != _compute_checksum(header["model"], arrays):
                    raise ValueError("wrong checksum")
    except (SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise make_damaged_error(path) from error
    if is_newer:
        raise ValueError(
            f"{path} has model format {header['format']}, newer than this release's "
            f"{FORMAT_VERSION}; upgrade fuzzytext"
        )
    return header["model"], arrays, header["format"]


@contextmanager
def _open_model_file(path: PathLike) -> Iterator[tuple[BufferedReader, Any]]:
    """Open `path` as a stream and with safetensors, retrying if it is replaced in between."""
    for remaining_attempts in reversed(range(10)):
        with Path(path).open("rb") as stream, safe_open(path, "numpy") as file:
            if not remaining_attempts or os.path.samestat(
                os.fstat(stream.fileno()), Path(path).stat()
            ):
                yield stream, file
                return


def _read_arrays(stream: BufferedReader, file: Any) -> Arrays:
    """Read the arrays straight into NumPy's memory.

    safetensors' `get_tensor` takes about 1.5 times the CPU time on the bundled language model,
    because it faults in every page of its copy. safetensors has already checked that the arrays are
    contiguous and end with the file.
    """
    arrays: Arrays = {}
    for name in file.offset_keys():
        tensor = file.get_slice(name)
        arrays[name] = np.empty(tensor.get_shape(), _DTYPES[tensor.get_dtype()])
    stream.seek(-sum(array.nbytes for array in arrays.values()), os.SEEK_END)
    for array in arrays.values():
        stream.readinto(array.reshape(-1).data)
    return arrays


def make_damaged_error(path: PathLike) -> ValueError:
    return ValueError(f"{path} is not a fuzzytext model, or is truncated or damaged; save it again")
