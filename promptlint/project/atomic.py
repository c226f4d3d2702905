"""Writes a file wholly or not at all."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress


def write_atomically(
    path: str, data: bytes, *, mode: int = 0o666, sync: bool = True, before_rename: Callable[[str], None] | None = None
) -> None:
    """Writes a temporary file beside `path` and renames it. Raises `OSError`.

    An existing file keeps its mode and, if allowed, its owner; a new one gets `mode`, less the umask. A link is
    replaced, not followed. `sync` waits for the disk, which a cache need not do. `before_rename` is given the
    temporary file, and if it raises, the file stays as it was.
    """
    existing = _regular_file(path)
    temporary = os.path.join(os.path.dirname(path), f".promptlint-{os.urandom(8).hex()}")
    first_mode = 0o600 if existing else mode
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as stream:
            stream.write(data)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        if existing:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(temporary, existing.st_uid, existing.st_gid)
            os.chmod(temporary, stat.S_IMODE(existing.st_mode))
        if before_rename:
            before_rename(temporary)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _regular_file(path: str) -> os.stat_result | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
