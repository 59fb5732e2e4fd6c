"""Writing that either finishes or leaves what was there before."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

from ..errors import InputError


@contextmanager
def _staging(path: str | Path) -> Iterator[tuple[Path, Path]]:
    """Yield the real target, and a scratch folder beside it so that renaming stays on one file system."""
    target = Path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            yield target, Path(scratch)
    except OSError as error:
        raise InputError(f"{path}: not written ({error.strerror or error})") from error


@contextmanager
def _keeping(staged: Path, target: Path) -> Iterator[None]:
    """If the block can't put the finished work in place, move it beside the target and say so."""
    try:
        yield
    except OSError as error:  # on Windows, a file that is open in Excel can't be replaced
        names = (target.with_stem(f"{target.stem} ({number})") for number in count(1))
        spare = next(name for name in names if not os.path.lexists(name))
        staged.rename(spare)
        raise InputError(
            f"{target}: can't be replaced ({error.strerror}); is it open in another program? "
            f"The result is in {spare}"
        ) from error


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a path to write one file to; it becomes `path` if the block ends without an error."""
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe must be written to, not replaced
        return
    with _staging(path) as (target, scratch):
        staged = scratch / target.name
        yield staged
        with _keeping(staged, target):
            if target.exists():
                shutil.copymode(target, staged)
            os.replace(staged, target)


@contextmanager
def atomic_file(path: str | Path) -> Iterator[TextIO]:
    """Open a UTF-8 text file for writing; it appears only if the block ends without an error."""
    with atomic_path(path) as staged, open(staged, "w", encoding="utf-8", newline="") as file:
        yield file


@contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """Yield an empty folder to fill; it replaces `path`, with all it holds, if the block ends well."""
    if Path(path).exists() and not Path(path).is_dir():
        raise InputError(f"{path}: is a file; name a folder to write")
    with _staging(path) as (target, scratch):
        staged, earlier = scratch / "new", scratch / "earlier"
        staged.mkdir()
        yield staged
        try:
            with _keeping(staged, target):
                if target.exists():
                    target.rename(earlier)
                staged.rename(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
