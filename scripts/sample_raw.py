"""Draw sentences from raw text or a corpus, leaving out any that resemble a test sentence."""

import argparse
import gzip
import random
import re
from pathlib import Path

from spacy_crf_ko.formats import read_records

SHINGLE = 14  # letters in a row that mark a sentence as a near copy
SENTENCE_GAP = re.compile(r"(?<=[가-힣][.?!]) +")


def shingles(text: str) -> set[str]:
    letters = re.sub(r"\W", "", text)
    return {letters[i : i + SHINGLE] for i in range(max(1, len(letters) - SHINGLE + 1))}


def line_parts(line: str) -> list[str]:
    """A review is kept whole, as its writer typed it; a paragraph is too long for that."""
    return SENTENCE_GAP.split(line) if len(line) > 150 else [line]


def sentences(path: Path) -> list[str]:
    if path.suffix != ".gz":
        return [record.text for record in read_records(path)]
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return [part for line in lines for part in line_parts(line)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="corpora, or .gz files of lines")
    parser.add_argument("--unlike", type=Path, nargs="+", required=True, help="the test splits")
    parser.add_argument("--characters", type=int, required=True, help="the most to take from each source")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    forbidden = {piece for path in args.unlike for text in sentences(path) for piece in shingles(text)}
    shuffle = random.Random(0).shuffle
    drawn = []
    for source in args.sources:
        texts = list(dict.fromkeys(" ".join(text.split()) for text in sentences(source)))
        shuffle(texts)
        room = args.characters
        for text in texts:
            if room > 0 and 4 <= len(text) <= 250 and forbidden.isdisjoint(shingles(text)):
                drawn.append(text)
                room -= len(text)
    shuffle(drawn)
    args.output.write_text("".join(text + "\n" for text in drawn), encoding="utf-8")


if __name__ == "__main__":
    main()
