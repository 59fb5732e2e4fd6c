"""Write the well-spaced corpora that configs/spacer.cfg reads, with nothing like a test sentence."""

import argparse
import random
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import srsly
from kiwipiepy import Kiwi, Token
from sample_raw import sentences
from text_sources import dictionary_examples, unseen

VALIDATION = ("klue-dp/train.tsv", "ud-korean-ksl/dev.conllu")
DAMAGED = re.compile(r"[가-힣]{12}|\([ ,]*\)")  # Wikipedia's extracts leave empty brackets
BEGINS_WORD = re.compile(r"N|M|IC|V[VAX]|VCN|XR|XPN")
ENDS_WORD = re.compile(r"N|M|IC|J|E[CFT]|XSN|S[FPE]")


def lacks_space(before: Token, after: Token) -> bool:
    """Whether the spelling rules want a space between two morphemes, and leave the writer no choice."""
    if before.end != after.start or not (ENDS_WORD.match(before.tag) and BEGINS_WORD.match(after.tag)):
        return False
    if after.tag.startswith("VX") and before.tag == "EC":
        return before.form[-1] not in "아어여"
    if before.tag[0] == "N" and after.tag[0] == "N" and before.tag != "NNB":
        return before.tag == "NP" or (min(before.len, after.len) > 1 and not (before.oov or after.oov))
    return True


def respaced(texts: Iterable[str], kiwi: Kiwi) -> Iterable[str]:
    """Casual writers omit spaces but seldom add one. Kiwi's tags put back those of the more careful."""
    for text in texts:
        if len(text) < 7 * (text.count(" ") + 1):
            pairs = pairwise(kiwi.tokenize(text))
            cuts = [after.start for before, after in pairs if lacks_space(before, after)]
            if len(cuts) <= 0.6 * text.count(" "):
                yield " ".join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, required=True, help="a folder")
    args = options.parse_args()

    validation = [text for name in VALIDATION for text in sentences(args.data / name)]
    is_unseen, chance, kiwi = unseen(args.data), random.Random(0), Kiwi(num_workers=1)

    def drawn(texts: Iterable[str]) -> list[str]:
        texts = dict.fromkeys(" ".join(text.split()) for text in texts)
        kept = [t for t in texts if " " in t and len(t) <= 250 and not DAMAGED.search(t) and is_unseen(t)]
        chance.shuffle(kept)
        return kept

    def read(name: str) -> list[str]:
        return drawn(sentences(args.data / name))

    def write(name: str, texts: Iterable[str]) -> None:
        """Two texts go on a line, to show what follows a sentence's end."""
        texts = list(texts)
        chance.shuffle(texts)
        lines = (" ".join(texts[i : i + 2]) for i in range(0, len(texts), 2))
        srsly.write_jsonl(args.output / f"{name}.jsonl", ({"text": line} for line in lines))
        print(f"{name}: {sum(map(len, texts)):,} characters")

    args.output.mkdir(parents=True, exist_ok=True)
    examples, reviews = dictionary_examples(args.data), read("raw/nsmc.txt.gz")
    spoken = drawn(examples["dialogue"]) + read("ud-korean-ksl/train.conllu")
    polite = {text for text in reviews if re.search(r"(요|니다)[.!~]", text)}
    casual = [text for text in reviews if text not in polite][:90_000] + read("raw/comments.txt.gz")
    write("validation", drawn(validation))
    write("wiki", read("raw/kowiki.txt.gz"))
    write("dictionary", drawn(examples["sentence"] + examples["phrase"]))
    write("spoken", (text.replace(".", "") if chance.random() < 0.3 else text for text in spoken))
    write("news", (text for text in read("klue-ner/train.tsv") if text.endswith("다.") and len(text) > 35))
    write("polite", respaced(sorted(polite) + read("ud-korean-gsd/train.conllu"), kiwi))
    write("casual", respaced(casual + read("raw/chat.txt.gz"), kiwi))


if __name__ == "__main__":
    main()
