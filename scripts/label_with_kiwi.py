"""Have Kiwi's largest model analyse text of every genre, and write `word<TAB>form/TAG + form/TAG` lines.

The genres are interleaved, so the job can be stopped at any time and leaves a usable mix.
"""

import argparse
import gzip
import random
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from kiwipiepy import Kiwi
from sample_raw import sentences, shingles

TESTS = (
    "klue-ner/dev.tsv",
    "klue-dp/dev.tsv",
    "krdict/test.tsv.gz",
    *(f"ud-korean-{name}/test.conllu" for name in ("gsd", "kaist", "ksl")),
)
# Each source's share of the characters, for as long as it lasts.
SHARES = {
    "krdict/train.tsv.gz": 40,
    "raw/kowiki.txt.gz": 20,
    "raw/nsmc.txt.gz": 16,
    "klue-ner/train.tsv": 10,
    "raw/comments.txt.gz": 7,
    "raw/chat.txt.gz": 4,
    "ud-korean-gsd/train.conllu": 2,
    "raw/headlines.txt.gz": 1,
}


def texts_of(path: Path) -> list[str]:
    if path.parent.name == "krdict":
        rows = gzip.decompress(path.read_bytes()).decode().splitlines()[1:]
        return [row.split("\t")[3] for row in rows]
    return sentences(path)


def mixed_text(data: Path, characters: int) -> Iterator[str]:
    """Distinct sentences that resemble no test sentence, in the proportions of `SHARES`."""
    queue: list[tuple[float, str]] = []
    for name, share in SHARES.items():
        texts = list(dict.fromkeys(" ".join(text.split()) for text in texts_of(data / name)))
        texts = [text for text in texts if 2 <= len(text) <= 200]
        random.Random(0).shuffle(texts)
        queue += zip(accumulate(len(text) / share for text in texts), texts, strict=True)
    forbidden = {piece for name in TESTS for text in texts_of(data / name) for piece in shingles(text)}
    for _, text in sorted(queue):
        if characters > 0 and forbidden.isdisjoint(shingles(text)):
            characters -= len(text)
            yield text


def label(kiwi: Kiwi, texts: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8") as output:
        for text in texts:
            words = list(re.finditer(r"\S+", text))
            starts = [word.start() for word in words]
            readings: list[list[str]] = [[] for _ in words]
            for token in kiwi.tokenize(text, compatible_jamo=True):
                readings[bisect_right(starts, token.start) - 1].append(f"{token.form}/{token.tag}")
            if all(readings) and not any(" " in morpheme for reading in readings for morpheme in reading):
                lines = (f"{word[0]}\t{' + '.join(parts)}\n" for word, parts in zip(words, readings, strict=True))
                output.write("".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--characters", type=int, required=True, help="how much raw text to label")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    args = parser.parse_args()

    kiwi = Kiwi(num_workers=1, model_type="largest", load_multi_dict=False)
    args.output.mkdir(parents=True, exist_ok=True)
    # Its labels of gold text show where its conventions differ from the corpora's.
    label(kiwi, texts_of(args.data / "klue-dp/train.tsv"), args.output / "klue.txt")
    label(kiwi, mixed_text(args.data, args.characters), args.output / "mixed.txt")


if __name__ == "__main__":
    main()
