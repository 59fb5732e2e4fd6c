"""Feature dicts of the usual kind for sklearn-crfsuite, on UD English EWT and KLUE-NER."""

import unicodedata
from pathlib import Path

from spacy_crf_ko.formats import Record, read_records

Items = list[dict[str, object]]


def read_ewt(data: Path, split: str, column: str = "tag") -> tuple[list[list[str]], list[list[str]]]:
    """Each sentence's words, and its Penn tags ("tag") or universal tags ("pos")."""
    records = read_records(data / "ud-english-ewt" / f"{split}.conllu")
    words = [[record.text[word.start : word.end] for word in record.words or ()] for record in records]
    return words, [[getattr(word, column) for word in record.words or ()] for record in records]


def word_features(words: list[str]) -> Items:
    items: Items = []
    for i, word in enumerate(words):
        item: dict[str, object] = {
            "bias": 1.0,
            "suffix3": word[-3:],
            "suffix2": word[-2:],
            "prefix2": word[:2],
        }
        item["isdigit"] = word.isdigit()
        for step, side in [(0, ""), (-1, "-1:"), (1, "+1:")]:
            if 0 <= i + step < len(words):
                near = words[i + step]
                item |= {
                    f"{side}lower": near.lower(),
                    f"{side}istitle": near.istitle(),
                    f"{side}isupper": near.isupper(),
                }
            else:
                item[f"{side}edge"] = True
        items.append(item)
    return items


_WINDOWS = {f"chars[{a}:{b}]": (a, b) for size in (1, 2, 3) for a in range(-2, 4 - size) for b in [a + size]}


def character_features(text: str) -> Items:
    padded = f"^^{text}$$"
    kinds = "".join(unicodedata.category(character)[0] for character in padded)
    return [
        {"bias": 1.0, "kinds": kinds[i - 2 : i + 3], "space": padded[i] == " "}
        | {name: padded[i + a : i + b] for name, (a, b) in _WINDOWS.items()}
        for i in range(2, len(text) + 2)
    ]


def character_tags(record: Record) -> list[str]:
    tags = ["O"] * len(record.text)
    for start, end, label in record.entities or ():
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags
