"""Where files go, and writing them whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

from crowdstudio.errors import InputError


@contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block ends well.

    The draft has the same suffix as `path`, for writers that go by it.
    """
    path = Path(path)
    target = path.resolve()
    draft = target.parent / f".{secrets.token_hex(6)}{path.suffix}"
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a pipe or a device must be written to, not replaced
            return
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(
            path,
            f"cannot be written ({error.strerror or error})",
            "Choose a file in a folder that exists, is writable and has free space.",
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def user_folder(kind: Literal["cache", "config", "data", "log"]) -> Path:
    """This user's folder for one kind of file. `CROWDSTUDIO_HOME` moves them all."""
    if home := os.environ.get("CROWDSTUDIO_HOME"):
        return Path(home) / kind
    return getattr(PlatformDirs("CrowdStudio", appauthor=False), f"user_{kind}_path")
