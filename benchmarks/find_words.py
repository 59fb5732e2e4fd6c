"""find-words beside Kiwi's extract_words: names in news and reviews are hidden behind made-up ones."""

import random
import time
from collections import Counter

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import Record, read_records
from spacy_crf_ko.korean.hangul import is_syllable, split_syllable
from spacy_crf_ko.search.new_words import find_words

MIN_COUNT = 5


def hide_names(records: list[Record]) -> tuple[list[str], set[str], set[str]]:
    """The texts with each frequent name replaced, the replacements, and all the other names.

    A replacement has the syllables of other names, and the same last consonant, so that particles agree.
    """
    spans = [[e for e in record.entities or () if e.label in ("PS", "LC", "OG")] for record in records]
    names = Counter(r.text[e.start : e.end] for r, found in zip(records, spans, strict=True) for e in found)
    syllables = [char for name in names for char in name if is_syllable(char)]
    chance, corpus, hidden = random.Random(0), "\n".join(record.text for record in records), {}
    for name, count in names.items():
        while count >= MIN_COUNT and len(name) > 1 and all(map(is_syllable, name)) and name not in hidden:
            made = "".join(chance.choices(syllables, k=max(len(name), 3)))
            if split_syllable(made[-1])[2] == split_syllable(name[-1])[2] and made not in corpus:
                hidden[name] = made
    texts = []
    for record, found in zip(records, spans, strict=True):
        text = record.text
        for start, end, *_ in sorted(found, reverse=True):
            text = text[:start] + hidden.get(text[start:end], text[start:end]) + text[end:]
        texts.append(text)
    return texts, set(hidden.values()), set(names)


def main() -> None:
    options = peers.options(__doc__)
    options.add_argument("--corpus", default="klue-ner/dev.tsv")
    args = options.parse_args()
    texts, hidden, others = hide_names(read_records(args.data / args.corpus))
    nlp, kiwi = open_pipeline(args.model), peers.kiwi()
    runs = {
        "find-words": lambda texts: [word.word for word in find_words(nlp, texts, MIN_COUNT)],
        "Kiwi": lambda texts: [word for word, *_ in kiwi.extract_words(texts, min_cnt=MIN_COUNT)],
        "Kiwi, min_score=0": lambda texts: [
            word for word, *_ in kiwi.extract_words(texts, min_cnt=MIN_COUNT, min_score=0)
        ],
    }
    for name, run in runs.items():
        run(texts[:200])
        start = time.process_time()
        found = set(run(texts))
        seconds = time.process_time() - start
        recall, names = len(found & hidden) / len(hidden), len(found & (hidden | others)) / max(len(found), 1)
        print(f"{name}: {recall:.1%} of {len(hidden)} hidden names in {seconds:.2f} s")
        print(f"  of its {len(found)} words, {names:.1%} are names")


if __name__ == "__main__":
    main()
