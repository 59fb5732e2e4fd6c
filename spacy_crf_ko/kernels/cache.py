"""Keeps compiled kernels on disk, in place of Numba's own cache.

Numba's cache notices changes to a kernel's own file only, though a kernel holds code and constants
from others. It also runs damaged files, and ignores a folder that is read-only, as in a container.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import AppDirs

PACKAGE = Path(__file__).parent.parent
_SEAL_BYTES = hashlib.sha256().digest_size
# Read now: after an upgrade, a running process must not file its old code under the new sources.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))).digest()


def sources_of(function: Callable[..., Any]) -> bytes:
    """A digest of the code that a kernel may depend on, which is the whole package."""
    return _SOURCES


def folders() -> list[Path]:
    """Where kernels may be kept. The first folder that can be written is used."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    defaults = [PACKAGE / "__pycache__", Path(AppDirs("numba", appauthor=False).user_cache_dir)]
    return [folder / "spacy_crf_ko" for folder in ([Path(chosen)] if chosen else []) + defaults]


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


@cache
def _announce_compiling() -> None:
    print("spacy_crf_ko: compiling kernels for this machine (first use only)...", file=sys.stderr)


class KernelCache(caching.NullCache):
    """One kernel's machine code, in a file for each signature.

    A file opens with a seal: a digest of its content and of the package's sources. A file that is
    stale or damaged fails that check, and is compiled and written again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _name(self, signature: Any, context: Any) -> str:
        function, processor = self._function, context.codegen().magic_tuple()
        closure = serialize.dumps([cell.cell_contents for cell in function.__closure__ or ()])
        versions = (sys.version, numba.__version__, numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
        key = (function.__code__.co_filename, function.__qualname__, closure, signature, processor, versions)
        return f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(sources_of(self._function) + content).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in folders():
            with suppress(OSError):
                saved = (folder / self._name(signature, context)).read_bytes()
                if saved[:_SEAL_BYTES] == self._seal(content := saved[_SEAL_BYTES:]):
                    # Numba would now import its whole compiler. Finished code needs only the runtime.
                    rtsys.initialize(context)
                    return compiler.CompileResult._rebuild(context, *pickle.loads(content))
            if _is_writable(folder):
                break
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        folder = next(filter(_is_writable, folders()), None)
        if folder is None or compiled.library.has_dynamic_globals:  # addresses in this process
            return
        content = serialize.dumps(compiled._reduce())
        with suppress(OSError):  # a file that is cut short, or read while it is written, fails its seal
            (folder / self._name(signature, compiled.target_context)).write_bytes(
                self._seal(content) + content
            )
