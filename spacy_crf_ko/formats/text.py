"""Finding files, and opening them in the encodings that Korean is saved in: UTF-8, UTF-16 and CP949."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from charset_normalizer import from_bytes

from ..errors import InputError

STANDARD_INPUT = Path("-")
SURROGATE = re.compile("[\ud800-\udfff]")  # also what bytes that can't be decoded become
# Hidden files, Office's lock files, Windows' folder settings, and what Spark and Dask keep beside their data.
_NOT_INPUT = re.compile(
    r"(^|/)(\.|~\$|(_[^./]*|Thumbs\.db|desktop\.ini)$|_(delta_log|spark_metadata|temporary)/)"
)
_SAMPLE_BYTES = 1 << 14
# Bytes from 0x40 up may belong to a character that the end of a sample cuts in two.
_WHOLE_CHARACTERS = re.compile(rb".*[\x00-\x3f]", re.DOTALL)


def _sample(file: BinaryIO) -> bytes:
    """Read the first bytes that tell the encodings apart, which ASCII does not."""
    while (sample := file.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return sample[:2]
    sample += file.read(_SAMPLE_BYTES)
    whole = _WHOLE_CHARACTERS.match(sample) if file.read(1) else None
    return whole.group() if whole else sample


def _encoding(file: BinaryIO) -> str:
    """Recognise the encoding of a file, which is left at its start. A pipe cannot be sampled and is UTF-8."""
    if not file.seekable():
        return "utf_8_sig"
    # Chat and corpus files look like noise to the detector, so no amount of noise disqualifies.
    matches = from_bytes(
        _sample(file), cp_isolation=["utf_8", "utf_16", "cp949"], threshold=1e9, preemptive_behaviour=False
    )
    file.seek(0)
    possible = {name for match in matches for name in match.could_be_from_charset}
    # Valid UTF-8 is UTF-8: by its own ranking the detector reads "25°" as CP949.
    return possible.pop() if possible and "utf_8" not in possible else "utf_8_sig"


@contextmanager
def open_text(path: str | Path, encoding: str | None = None, errors: str = "strict") -> Iterator[TextIO]:
    """Open a text file of any size, or `STANDARD_INPUT`, without its BOM and with every line end as LF."""
    try:
        "".encode(encoding or "utf_8")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp949 or utf-16-le.") from None
    named = encoding and {"utf-8": "utf_8_sig", "euc_kr": "cp949"}.get(codecs.lookup(encoding).name, encoding)
    with ExitStack() as stack:
        if path == STANDARD_INPUT:
            text = cast(io.TextIOWrapper, sys.stdin)
            text.reconfigure(encoding=named or "utf_8_sig", errors=errors, newline=None)
        else:
            try:
                file = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
            text = stack.enter_context(io.TextIOWrapper(file, named or _encoding(file), errors))
        try:
            yield text
        except UnicodeError:
            tried = encoding or "one of UTF-8, UTF-16 (with a BOM) and CP949"
            raise InputError(
                f"{path}: not text in {tried}. Save it as UTF-8, or name its encoding."
            ) from None


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """Read the whole of a text file, as `open_text` does."""
    with open_text(path, encoding) as file:
        return file.read().removeprefix("\ufeff")


def files_under(path: Path) -> list[Path]:
    """List in order the files under a folder, other than hidden ones. Any other path stands for itself."""
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    return [file for file in files if not _NOT_INPUT.search(file.relative_to(path).as_posix())]
