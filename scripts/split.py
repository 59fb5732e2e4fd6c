"""Cut validation data off a training file, and write both parts as DocBin."""

import argparse
from pathlib import Path

from spacy_crf_ko.formats import read_records
from spacy_crf_ko.training.corpora import write_docbin
from spacy_crf_ko.training.readers import split_off


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("count", type=int, help="sentences for validation")
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    args = parser.parse_args()

    train, validation = split_off(read_records(args.source), args.count)
    write_docbin(train, args.train)
    write_docbin(validation, args.validation)


if __name__ == "__main__":
    main()
