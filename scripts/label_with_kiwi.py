"""Have Kiwi analyse raw text or a corpus's text, and write `word<TAB>form/TAG + form/TAG` lines."""

import argparse
import re
from bisect import bisect_right
from pathlib import Path

from kiwipiepy import Kiwi

from spacy_crf_ko.formats import read_records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    kiwi = Kiwi(num_workers=1, load_multi_dict=False)
    with args.output.open("w", encoding="utf-8") as output:
        for line in (record.text for record in read_records(args.input)):
            words = list(re.finditer(r"\S+", line))
            starts = [word.start() for word in words]
            readings: list[list[str]] = [[] for _ in words]
            # Split verbs agree better with KLUE's training file than whole ones.
            for token in kiwi.tokenize(line, compatible_jamo=True, split_complex=True):
                readings[bisect_right(starts, token.start) - 1].append(f"{token.form}/{token.tag}")
            if all(readings) and not any(" " in morpheme for reading in readings for morpheme in reading):
                for word, reading in zip(words, readings, strict=True):
                    output.write(f"{word[0]}\t{' + '.join(reading)}\n")
                output.write("\n")


if __name__ == "__main__":
    main()
