"""The texts that the spacer and the sentence models learn from, and a filter against the test splits."""

import gzip
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from sample_raw import sentences, shingles

TESTS = (
    "klue-dp/dev.tsv",
    "klue-ner/dev.tsv",
    "ud-korean-ksl/test.conllu",
    "ud-korean-gsd/test.conllu",
    "ud-korean-kaist/test.conllu",
)


def lines_of(path: Path) -> list[str]:
    """A raw file's lines, or a corpus's texts."""
    if path.suffix == ".gz":
        return gzip.decompress(path.read_bytes()).decode().splitlines()
    return sentences(path)


def dictionary_examples(data: Path) -> dict[str, list[str]]:
    """The Basic Korean Dictionary's training examples by kind: sentence, dialogue and phrase."""
    examples = defaultdict(list)
    for line in lines_of(data / "krdict/train.tsv.gz")[1:]:
        *_, kind, text = line.split("\t")
        examples[kind].append(text)
    return examples


def unseen(data: Path) -> Callable[[str], bool]:
    """A test of whether a text is unlike every test sentence."""
    texts = [text for name in TESTS for text in sentences(data / name)]
    texts += [line.split("\t")[-1] for line in lines_of(data / "krdict/test.tsv.gz")]
    forbidden = {piece for text in texts for piece in shingles(text)}
    return lambda text: forbidden.isdisjoint(shingles(text))
