"""Write carefully spaced text to train and validate the spacer on, with nothing like a test sentence."""

import argparse
import random
import re
from pathlib import Path

from sample_raw import sentences, shingles

from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser

VALIDATION = ("klue-dp/train.tsv", "ud-korean-ksl/dev.conllu")
TESTS = ("klue-dp/dev.tsv", "klue-ner/dev.tsv", "ud-korean-ksl/test.conllu", "ud-korean-gsd/test.conllu")
# (file, the most characters, how often each sentence is used, whether its writers are careless)
SOURCES = (
    ("raw/kowiki.txt.gz", 14_000_000, 1, False),
    ("raw/nsmc.txt.gz", 4_000_000, 1, True),
    ("klue-ner/train.tsv", 1_000_000, 2, True),
    ("ud-korean-ksl/train.conllu", 1_000_000, 2, False),
    ("ud-korean-gsd/train.conllu", 1_000_000, 1, True),
)
# In MeCab's tags: a word that goes on after its particle or ending, or that begins with one.
CARELESS = re.compile(
    r"(J[A-Z]+|E[FC]|ETM|SF|SC)\+(NN[GPB]\b|NP|M|VA)|(J[A-Z]+|EF|ETM|MAG)\+V[VX]|MAG\+(VA|MAG)| (J|E[PF])"
)
LONGEST_WORD = re.compile(r"[가-힣]{10}|\([ ,]*\)")  # Wikipedia's extracts also leave empty brackets


def is_careless(text: str) -> bool:
    tags, position = "", 0
    for form, tag in re.findall(r"(?m)^(.+)\t([^,]+)", parser(DEFAULT_BINDING)(text)):
        spaced = text.startswith(" ", position)
        tags += (" " if spaced else "+") + tag
        position += spaced + len(form)
    return bool(CARELESS.search(tags))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("train", type=Path)
    options.add_argument("validation", type=Path)
    args = options.parse_args()

    held_out = {name: sentences(args.data / name) for name in (*VALIDATION, *TESTS)}
    forbidden = {piece for texts in held_out.values() for text in texts for piece in shingles(text)}
    chance, lines = random.Random(0), []
    for name, room, uses, careless in SOURCES:
        texts, kept = list(dict.fromkeys(" ".join(text.split()) for text in sentences(args.data / name))), []
        chance.shuffle(texts)
        for text in texts:
            if room <= 0 or " " not in text or len(text) > 250 or LONGEST_WORD.search(text):
                continue
            if not (careless and is_careless(text)) and forbidden.isdisjoint(shingles(text)):
                kept.append(text)
                room -= len(text)
        print(f"{name}: {sum(map(len, kept)):,} characters")
        for _ in range(uses):  # two to a line, to show what follows a sentence's end
            chance.shuffle(kept)
            lines += [" ".join(kept[i : i + 2]) for i in range(0, len(kept), 2)]
    chance.shuffle(lines)
    args.train.write_text("\n".join(lines) + "\n", encoding="utf-8")
    validation = [text for name in VALIDATION for text in held_out[name]]
    args.validation.write_text("\n".join(validation) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
