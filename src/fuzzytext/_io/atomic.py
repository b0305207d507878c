"""Atomic file replacement."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")
_MAX_LINK_COUNT = 40


def check_writable(path: Path) -> None:
    """Raise PermissionError if `path` is a read-only file, which a rename would still replace."""
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        message = "the file is read-only; make it writable, or choose another name"
        raise PermissionError(errno.EACCES, message, os.fspath(path))


@contextmanager
def open_atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the `with` block succeeds.

    A device, a pipe or an open descriptor such as /dev/stdout is written to instead.
    """
    path = Path(path)
    try:
        if (descriptor := _find_descriptor(path)) is not None:
            # Reopening the descriptor's file would truncate it, and ignore the shell's `>>`.
            context: AbstractContextManager[BinaryIO] = os.fdopen(descriptor, "wb", closefd=False)
        else:
            context = (
                path.open("wb") if path.exists() and not path.is_file() else _open_replacement(path)
            )
        with context as file:
            yield file
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            error.filename = os.fspath(path)
        raise


def _find_descriptor(path: Path) -> int | None:
    """Return N if `path` is /dev/fd/N, or a chain of symbolic links to it."""
    for _ in range(_MAX_LINK_COUNT):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _copy_permissions(status: os.stat_result, descriptor: int) -> None:
    """Give `descriptor` the mode in `status` and, where permitted, its group and owner."""
    if sys.platform != "win32":
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.fchown(descriptor, owner, group)
    os.fchmod(descriptor, stat.S_IMODE(status.st_mode))


@contextmanager
def _open_replacement(path: Path) -> Iterator[BinaryIO]:
    check_writable(path)
    target = path.resolve()
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.partial")
    descriptor = _open_anonymous_file(target.parent)
    try:
        file = temporary_path.open("xb") if descriptor is None else os.fdopen(descriptor, "wb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            if target.exists():
                _copy_permissions(target.stat(), file.fileno())
            # The caller gets its own file object, because a wrapper may close it before the fsync.
            with os.fdopen(file.fileno(), "wb", closefd=False) as writer:
                yield writer
            os.fsync(file.fileno())
            if descriptor is not None:
                # Any `src_dir_fd` makes Python call `linkat`, which can follow the /proc symlink.
                source = _DESCRIPTOR_DIRECTORY / str(descriptor)
                os.link(source, temporary_path, src_dir_fd=descriptor)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _open_anonymous_file(directory: Path) -> int | None:
    """Return the descriptor of an `O_TMPFILE` file, or None if the file system has no such files.

    The file has no directory entry, so a killed process leaves nothing behind.
    """
    if sys.platform == "linux" and _DESCRIPTOR_DIRECTORY.is_dir():
        with suppress(OSError):
            return os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None
