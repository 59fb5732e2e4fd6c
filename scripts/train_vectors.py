"""Train word2vec vectors over MeCab's forms, from Wikipedia and film reviews."""

import argparse
import gzip
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gensim.models import Word2Vec
from sample_raw import sentences, shingles

from spacy_crf_ko.korean.cleaning import clean
from spacy_crf_ko.korean.hashing import to_text
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser

FEATURES = re.compile(r"\t.*\n|EOS\n")


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def texts(data: Path) -> Iterator[str]:
    forbidden = {piece for text in sentences(data / "klue-ner/dev.tsv") for piece in shingles(text)}
    # Only the reviews share a source with the test split.
    yield from (text for text in lines(data / "raw/nsmc.txt.gz") if forbidden.isdisjoint(shingles(text)))
    yield from (line.partition("\t")[2] for line in lines(data / "raw/kowiki-leads.tsv.gz"))
    yield from lines(data / "raw/kowiki.txt.gz")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, required=True, help="a file in word2vec's text format")
    args = options.parse_args()

    parse = parser(DEFAULT_BINDING)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as forms:
        for text in texts(args.data):
            forms.write(FEATURES.sub(" ", parse(to_text(clean(text).codes))) + "\n")
        forms.flush()
        # A narrow window groups words by their kind, not by their topic.
        model = Word2Vec(
            corpus_file=forms.name,
            vector_size=64,
            sg=1,
            window=2,
            min_count=4,
            sample=1e-4,
            alpha=0.05,
            epochs=5,
            workers=1,
        )
    model.wv.save_word2vec_format(args.output)


if __name__ == "__main__":
    main()
