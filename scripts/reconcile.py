"""Rewrite corpora's morphemes in KLUE's conventions, which are learned from KLUE-DP's training file."""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from spacy_crf_ko.formats import Morpheme, Record, read_records, write_records
from spacy_crf_ko.korean.conjugation import harmonic_vowel
from spacy_crf_ko.korean.conventions import neutral

Morphemes = tuple[Morpheme, ...]
ANY = "*"  # a form in a rule that joins morphemes whatever they spell
PAST = {"아": "았", "어": "었", "여": "였"}
SAME_TAG = {"SSO": "SS", "SSC": "SS", "SB": "SW", "W_EMOJI": "SW", "W_HASHTAG": "SW", "W_MENTION": "SW"}
SAME_TAG |= {"W_URL": "SL", "W_EMAIL": "SL", "W_SERIAL": "SN", "MM": "MMD"}
LONGEST_RULE = 4


def respell(morphemes: Morphemes, determiners: dict[str, str], tags: set[str]) -> Morphemes:
    """KLUE's tags and allomorphs; nothing, which means unknown, if a tag has no counterpart."""
    result: list[Morpheme] = []
    for form, tag in morphemes:
        tag = determiners.get(form, "MMD") if tag == "MM" else SAME_TAG.get(tag, tag.partition("-")[0])
        if tag == "XSM" and result:  # 깨끗 + 이
            form, tag = result.pop()[0] + form, "MAG"
        if tag.startswith("E") and result and form[0] in "아어여았었였":
            vowel = "어" if result[-1][1].startswith("E") else harmonic_vowel(result[-1][0])
            form = (vowel if form[0] in PAST else PAST[vowel]) + form[1:]
        if tag not in tags:
            return ()
        result.append((form, tag))
    return tuple(result)


def patterns(stretch: Morphemes) -> Iterator[Morphemes]:
    """The stretch itself, and with its first form left open."""
    yield stretch
    if len(stretch) == 2:
        yield ((ANY, stretch[0][1]), stretch[1])


def learn_rules(pairs: Iterable[tuple[Morphemes, Morphemes]], support: int) -> dict[Morphemes, Morphemes]:
    """Rewrites that, within a word, turn a stretch into KLUE's more often than KLUE leaves it alone."""
    seen: Counter[Morphemes] = Counter()
    changes: dict[Morphemes, Counter[Morphemes]] = defaultdict(Counter)
    for theirs, gold in pairs:
        for size in range(1, LONGEST_RULE + 1):
            seen.update(p for i in range(len(theirs) - size + 1) for p in patterns(theirs[i : i + size]))
        matcher = SequenceMatcher(None, [neutral(*m) for m in theirs], [neutral(*m) for m in gold])
        for operation, a, b, c, d in matcher.get_opcodes():
            numeric = any(tag.startswith("S") for _, tag in theirs[a:b] + gold[c:d])
            if operation == "replace" and b - a <= LONGEST_RULE and not numeric:
                changes[theirs[a:b]][gold[c:d]] += 1
                if b - a == 2 and gold[c:d] == ((theirs[a][0] + theirs[a + 1][0], gold[c][1]),):
                    changes[((ANY, theirs[a][1]), theirs[a + 1])][((ANY, gold[c][1]),)] += 1
    rules = {}
    for pattern, outcomes in changes.items():
        outcome, count = outcomes.most_common(1)[0]
        # A short morpheme has homonyms, so one sighting says little about it.
        short = len(pattern) == 1 and len(pattern[0][0]) == 1
        if count >= max(support, 3 if short or pattern[0][0] == ANY else 1) and count > 0.55 * seen[pattern]:
            rules[pattern] = outcome
    return rules


def rewrite(morphemes: Morphemes, rules: dict[Morphemes, Morphemes]) -> Morphemes:
    result: list[Morpheme] = []
    while morphemes:
        stretches = (morphemes[:size] for size in range(min(LONGEST_RULE, len(morphemes)), 0, -1))
        matched = next((p for stretch in stretches for p in patterns(stretch) if p in rules), None)
        stretch = morphemes[: len(matched or "1")]
        joined = "".join(form for form, _ in stretch)
        result += (
            [(joined if form == ANY else form, tag) for form, tag in rules[matched]] if matched else stretch
        )
        morphemes = morphemes[len(stretch) :]
    return tuple(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klue", type=Path, help="KLUE-DP training sentences")
    parser.add_argument("klue_by_kiwi", type=Path, help="Kiwi's analysis of the same sentences")
    parser.add_argument(
        "--corpus",
        nargs=3,
        action="append",
        required=True,
        metavar=("FILE", "COPIES", "SUPPORT"),
        help="a corpus, how many times to write it, and the sightings that a rule needs to change it",
    )
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    klue = {record.text: record.words or [] for record in read_records(args.klue)}
    counts = Counter(morpheme for words in klue.values() for word in words for morpheme in word.morphemes)
    determiners = {form: tag for (form, tag), _ in reversed(counts.most_common()) if tag.startswith("MM")}
    tags = {tag for _, tag in counts} - {"NA"} | {"IC", "JKV", "SE"}  # these three are rare in news
    pairs = [
        (respell(theirs.morphemes, determiners, tags), gold.morphemes)
        for record in read_records(args.klue_by_kiwi)
        for theirs, gold in zip(record.words or [], klue.get(record.text, []), strict=False)
    ]
    records: list[Record] = []
    for path, copies, support in args.corpus:
        rules = learn_rules(pairs, int(support))
        convert = cache(lambda morphemes, rules=rules: rewrite(respell(morphemes, determiners, tags), rules))
        corpus = read_records(path)
        for record in corpus:
            record.words = [
                word._replace(morphemes=convert(word.morphemes), tag="", pos="")
                for word in record.words or []
            ]
        records += corpus * int(copies)
    random.Random(0).shuffle(records)
    write_records(records, args.output, "morphemes")


if __name__ == "__main__":
    main()
