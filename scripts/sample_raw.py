"""The sentences of raw text or a corpus, and what marks one as a near copy of a test sentence."""

import gzip
import re
from pathlib import Path

from spacy_crf_ko.formats import read_records

SHINGLE = 14  # letters in a row that mark a sentence as a near copy
SENTENCE_GAP = re.compile(r"(?<=[가-힣][.?!]) +")


def shingles(text: str) -> set[str]:
    letters = re.sub(r"\W", "", text)
    return {letters[i : i + SHINGLE] for i in range(max(1, len(letters) - SHINGLE + 1))}


def sentences(path: Path) -> list[str]:
    if path.suffix != ".gz":
        return [record.text for record in read_records(path)]
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    # A review is kept whole, as its writer typed it; a paragraph is too long for that.
    return [part for line in lines for part in (SENTENCE_GAP.split(line) if len(line) > 150 else [line])]
