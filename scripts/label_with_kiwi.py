"""Have Kiwi's largest model analyse text of every genre, and write `word<TAB>form/TAG + form/TAG` lines."""

import argparse
import math
import random
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from dictionary_labels import Dictionary, rows_of
from kiwipiepy import Kiwi, basic_typos_with_continual
from rival_sentences import ambiguous_forms
from sample_raw import sentences, shingles

TESTS = (
    "klue-ner/dev.tsv",
    "klue-dp/dev.tsv",
    "krdict/test.tsv.gz",
    *(f"ud-korean-{name}/test.conllu" for name in ("gsd", "kaist", "ksl")),
)
# Each genre's file, and the most characters to take from it.
GENRES = {
    "chat": ("raw/chat.txt.gz", 1_000_000),
    "news": ("klue-ner/train.tsv", 2_000_000),
    "headlines": ("raw/headlines.txt.gz", 1_000_000),
    "blogs": ("ud-korean-gsd/train.conllu", 1_000_000),
    "examples": ("krdict/train.tsv.gz", 10_000_000),
    "reviews": ("raw/nsmc.txt.gz", 3_000_000),
    "comments": ("raw/comments.txt.gz", 700_000),
    "wikipedia": ("raw/kowiki.txt.gz", 4_000_000),
    "definitions": ("krdict/words.tsv.gz", 2_000_000),
}
WITH_TYPOS = ("reviews", "comments")  # which Kiwi is told to correct
# Before these endings a stem is spelled as itself, so that 걷고 and 걸고 show what each verb goes with.
PLAIN_STEM = re.compile(r"(?<!\S)([가-힣]{1,3}?)(?:[고지게기는던겠]|도록|다가|거나)")
SEARCHED, SENTENCES_OF_A_STEM = ("reviews", "wikipedia"), 250


def texts_of(path: Path) -> list[str]:
    if path.name == "words.tsv.gz":
        return [f"{row[0]}: {row[5]}" for row in rows_of(path) if "-" not in row[0]]
    return [row[3] for row in rows_of(path)] if path.parent.name == "krdict" else sentences(path)


@cache
def test_shingles(data: Path) -> set[str]:
    return {piece for name in TESTS for text in texts_of(data / name) for piece in shingles(text)}


def drawn(data: Path, genre: str, share: float) -> Iterator[str]:
    """Distinct sentences that resemble no test sentence, in random order."""
    name, characters = GENRES[genre]
    texts = list(dict.fromkeys(" ".join(text.split()) for text in texts_of(data / name)))
    random.Random(0).shuffle(texts)
    room = characters * share
    for text in texts:
        if room > 0 and 2 <= len(text) <= 200 and test_shingles(data).isdisjoint(shingles(text)):
            room -= len(text)
            yield text


def with_rival_stems(data: Path, share: float) -> Iterator[str]:
    """From the text that was not drawn, sentences with a stem that shares some of its forms with another."""
    stems = {stem for stem, _ in ambiguous_forms(Dictionary(data / "krdict"))}
    for genre in SEARCHED:
        room, used = (
            Counter(dict.fromkeys(stems, SENTENCES_OF_A_STEM * share)),
            set(drawn(data, genre, share)),
        )
        for text in drawn(data, genre, math.inf):
            found = [stem for stem in PLAIN_STEM.findall(text) if room[stem] > 0]
            if found and text not in used:
                room.subtract(found)
                yield text


def labelled(kiwi: Kiwi, texts: Iterable[str], has_typos: bool = False) -> Iterator[str]:
    typos = basic_typos_with_continual if has_typos else None
    for text in texts:
        words = list(re.finditer(r"\S+", text))
        starts = [word.start() for word in words]
        readings: list[list[str]] = [[] for _ in words]
        for token in kiwi.tokenize(text, compatible_jamo=True, typos=typos):
            readings[bisect_right(starts, token.start) - 1].append(f"{token.form}/{token.tag}")
        if all(readings) and not any(" " in morpheme for reading in readings for morpheme in reading):
            pairs = zip(words, readings, strict=True)
            yield "".join(f"{word[0]}\t{' + '.join(parts)}\n" for word, parts in pairs) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--share", type=float, default=1.0, help="of the text, for a trial run")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    args = parser.parse_args()

    kiwi = Kiwi(num_workers=1, model_type="largest", load_multi_dict=False)
    args.output.mkdir(parents=True, exist_ok=True)
    texts = {genre: drawn(args.data, genre, args.share) for genre in GENRES}
    texts["stems"] = with_rival_stems(args.data, args.share)
    # Its labels of gold text show where its conventions differ from the corpus's.
    texts["klue"] = iter(texts_of(args.data / "klue-dp/train.tsv"))
    for genre, own in texts.items():
        with (args.output / f"{genre}.txt").open("w", encoding="utf-8") as output:
            output.writelines(labelled(kiwi, own, genre in WITH_TYPOS))


if __name__ == "__main__":
    main()
