"""Have Kiwi analyse raw text or a corpus's text, and write `word<TAB>form/TAG + form/TAG` lines."""

import argparse
import re
from bisect import bisect_right
from functools import cache
from pathlib import Path

from kiwipiepy import Kiwi

from spacy_crf_ko.formats import read_records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    kiwi = Kiwi(num_workers=1, load_multi_dict=False)

    @cache
    def verb_parts(stem: str) -> list[str] | None:
        """KLUE splits 알려지 into 알리 + 어 + 지. Kiwi's option for that splits too much else."""
        parts = kiwi.tokenize(stem + "다.", compatible_jamo=True, split_complex=True)[:-2]
        is_compound = re.fullmatch(r"V\S+( EC V\S+)+", " ".join(part.tag for part in parts))
        return [f"{part.form}/{part.tag}" for part in parts] if is_compound else None

    with args.output.open("w", encoding="utf-8") as output:
        for line in (record.text for record in read_records(args.input)):
            words = list(re.finditer(r"\S+", line))
            starts = [word.start() for word in words]
            readings: list[list[str]] = [[] for _ in words]
            for token in kiwi.tokenize(line, compatible_jamo=True):
                parts = verb_parts(token.form) if token.tag[:2] in ("VV", "VA") else None
                readings[bisect_right(starts, token.start) - 1] += parts or [f"{token.form}/{token.tag}"]
            if all(readings) and not any(" " in morpheme for reading in readings for morpheme in reading):
                for word, reading in zip(words, readings, strict=True):
                    output.write(f"{word[0]}\t{' + '.join(reading)}\n")
                output.write("\n")


if __name__ == "__main__":
    main()
