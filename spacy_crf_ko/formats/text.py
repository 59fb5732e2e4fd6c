"""Text files in the encodings that Korean is saved in: UTF-8, UTF-16 and CP949."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from spacy_crf_ko.errors import InputError

_SAMPLE_BYTES = 1 << 14
# Bytes from 0x40 up may belong to a character that the end of a sample cuts in two.
_WHOLE_CHARACTERS = re.compile(rb".*[\x00-\x3f]", re.DOTALL)


def _sample(file: BinaryIO) -> bytes:
    """The first bytes that tell the encodings apart, which ASCII does not."""
    while (sample := file.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return sample[:2]
    sample += file.read(_SAMPLE_BYTES)
    whole = _WHOLE_CHARACTERS.match(sample) if file.read(1) else None
    return whole.group() if whole else sample


def _encoding(file: BinaryIO) -> str:
    """The encoding of a file, which is left at its start. A pipe cannot be sampled and is UTF-8."""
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
def open_text(path: str | Path) -> Iterator[TextIO]:
    """Open a text file of any size for reading, without its BOM and with every line end as LF."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with file, io.TextIOWrapper(file, _encoding(file)) as text:
        try:
            yield text
        except UnicodeDecodeError:
            raise InputError(
                f"{path}: not text in one of UTF-8, UTF-16 (with a BOM) and CP949. Save it as UTF-8."
            ) from None


def read_text(path: str | Path) -> str:
    """The whole of a text file, as `open_text` reads it."""
    with open_text(path) as file:
        return file.read()
