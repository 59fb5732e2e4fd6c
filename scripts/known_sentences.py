"""Collect passages whose sentences are known, as JSON lines of a genre and its sentences.

Edited text is split at its full stops. Casual text is model-labelled, by rules over Kiwi's tags.
"""

import argparse
import json
import random
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from kiwipiepy import Kiwi
from text_sources import dictionary_examples, lines_of, unseen

# (genre, file, the most passages)
EDITED = (
    ("wiki", "raw/kowiki.txt.gz", 40_000),
    ("news", "klue-ner/train.tsv", 12_000),
    ("polite", "ud-korean-ksl/train.conllu", 6_000),
    ("english", "ud-english-ewt/dev.conllu", 2_000),
    ("headline", "raw/headlines.txt.gz", 2_000),
)
CASUAL = (
    ("casual", "raw/nsmc.txt.gz", 60_000),
    ("casual", "raw/comments.txt.gz", 25_000),
    ("casual", "ud-korean-gsd/train.conllu", 5_000),
    ("chat", "raw/chat.txt.gz", 15_000),
)
DICTIONARY = (("book", "sentence", 40_000), ("polite", "dialogue", 40_000), ("phrase", "phrase", 60_000))

QUOTED = re.compile(r"""“[^”]*”|‘[^’]*’|"[^"]*"|'[^']*'|\([^)]*\)""")
AFTER_STOP = re.compile(r"""[가-힣)][.?!]+["”]? +(?!["”]|이?라(?:고|는|며)|하[고는며였]|[고며와과] |등|했)""")
UNSPACED_STOP = re.compile(r"다\.(?=[가-힣0-9])")
# The marks between two words of casual text, or the place between an ending and a word typed onto it.
CASUAL_GAP = re.compile(
    r"(?<=\w)(?<![ㄱ-ㅣ])(?:[^\w\"'“‘(\[<]|[ㄱ-ㅣᆢ_])+(?=[\"'“‘<]?[가-힣A-Za-z0-9])(?![\"'](?<! .))"
    r"|(?<=[요다죠음])(?=[가-힣])"
)
QUOTING = re.compile(
    r"(?:[하한할해했싶]|안 ?[하한할해했]|[갔왔말]다|보[다니면]|봐|"
    r"생각|느[껴끼꼈낀]|이?라[고는며]|그[러랬]던|치[고자]|못해|만다|말[았다])"
)
# Endings that close a sentence, although Kiwi often takes them for connectives where no full stop follows.
FINAL = re.compile(r"(?:[네냐]|[ᆫᆸ는니]다|구만|더만|구나|잖아|[ᆯ을][걸게래]|[아어여더]라|^다|^자|니당|[용염])$")
CONDITIONED = re.compile(
    r"좋[겠을]|[되될됨돼]|안 ?[되될됨돼]|합니다|한다|하는"
)  # 했음 좋겠다, where 음 is 으면


def split_edited(text: str) -> list[str]:
    inside = {i for match in QUOTED.finditer(text) for i in range(match.start() + 1, match.end())}
    cuts = [m.end() for rule in (AFTER_STOP, UNSPACED_STOP) for m in rule.finditer(text)]
    return _cut(text, sorted(set(cuts) - inside))


def split_casual(text: str, kiwi: Kiwi) -> list[str]:
    tokens = kiwi.tokenize(text, normalize_coda=True)
    ending_at = {token.end: token for token in tokens if token.tag[0] not in "SWZ"}
    starting_at = {token.start: token for token in reversed(tokens)}
    cuts = [0]
    for gap in CASUAL_GAP.finditer(text):
        before, after = ending_at.get(gap.start()), starting_at.get(gap.end())
        if before and after and not after.tag.startswith(("J", "E", "XS", "VC")):
            words = text[cuts[-1] : gap.start()].split()
            if _ends(before.form, before.tag, gap[0], text[gap.end() :], len(words)):
                cuts.append(gap.end())
    return _cut(text, cuts[1:])


def _ends(form: str, tag: str, gap: str, rest: str, words: int) -> bool:
    """Whether a sentence of so many words ends in this morpheme, with `gap` between it and the rest."""
    marks = gap.replace(" ", "")
    if marks == "," or re.match(r"이?라[고는며]|[하싶][고는며]|하면서|하더|했[는더]|싶[어었은을]", rest):
        return False
    if "?" in marks or "!" in marks:
        return marks != "?" or tag == "EF" or words > 2 or form in ("요", "듯")
    if not marks and QUOTING.match(rest) and not form.endswith(("요", "니다")):
        return False
    is_final = tag == "EF" or (tag == "EC" and bool(gap) and words > 1 and FINAL.search(form))
    if is_final or (form.endswith("요") and tag in ("EC", "JX")):
        return bool(gap) or form.endswith(("요", "니다")) or (form != "다" and tag == "EF")
    if (tag == "ETN" and form != "기") or form == "듯":
        return bool(gap) and words > 1 and (bool(marks) or not CONDITIONED.match(rest))
    if marks == "." or "^^" in marks:
        return words > 1 and not tag.startswith(("JK", "ETM", "MM", "MAJ"))
    return (
        bool(marks) and words > 2 and tag.startswith(("NN", "XSN", "XR")) and not set(marks) & set("/-:&+=%·")
    )


def _cut(text: str, cuts: list[int]) -> list[str]:
    """Each sentence keeps the whitespace after it."""
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)]) if start < end]


def _fits(genre: str, text: str) -> bool:
    if genre == "wiki":  # the extracts have lost some brackets, and what was in others
        return (
            text.endswith("다.") and text.count("(") == text.count(")") and not re.search(r"\([ ,]*\)", text)
        )
    return genre != "news" or (text.endswith("다.") and len(text) > 35)


def passages(data: Path) -> Iterator[tuple[str, list[str]]]:
    is_unseen, kiwi = unseen(data), Kiwi(num_workers=1)

    def draw(genre: str, texts: Iterable[str], most: int) -> Iterable[str]:
        texts = list(dict.fromkeys(" ".join(text.split()) for text in texts))
        random.Random(0).shuffle(texts)
        return islice((text for text in texts if text and _fits(genre, text) and is_unseen(text)), most)

    for genre, name, most in EDITED:
        yield from ((genre, split_edited(text)) for text in draw(genre, lines_of(data / name), most))
    examples = dictionary_examples(data)
    for genre, kind, most in DICTIONARY:
        yield from ((genre, split_edited(text)) for text in draw(genre, examples[kind], most))
    for genre, name, most in CASUAL:
        yield from ((genre, split_casual(text, kiwi)) for text in draw(genre, lines_of(data / name), most))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()
    with args.output.open("w", encoding="utf-8") as file:
        for genre, sentences in passages(args.data):
            print(json.dumps({"genre": genre, "sentences": sentences}, ensure_ascii=False), file=file)


if __name__ == "__main__":
    main()
