"""Rewrite corpora's morphemes in KLUE's conventions, which are learned from KLUE-DP's training file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import partial

from spacy_crf_ko.formats import Morpheme, Record
from spacy_crf_ko.korean.conjugation import in_harmony
from spacy_crf_ko.korean.conventions import neutral

Morphemes = tuple[Morpheme, ...]
ANY = "*"  # a form in a rule that joins morphemes whatever they spell
CHATTY = dict(zip("용욤당넹징엉앙궁겡깡쥬", "요요다네지어아구게까죠", strict=True))
STANDARD = {("예요", "EF"): "에요", ("예요", "EC"): "에요"}
STANDARD |= {(typed, "EP"): meant for typed, meant in zip("엇앗엿겟", "었았였겠", strict=True)}
SAME_TAG = {"SSO": "SS", "SSC": "SS", "SB": "SW", "W_EMOJI": "SW", "W_HASHTAG": "SW", "W_MENTION": "SW"}
SAME_TAG |= {"W_URL": "SL", "W_EMAIL": "SL", "MM": "MMD"}
LONGEST_RULE = 4


def respell(morphemes: Morphemes, determiners: dict[str, str], tags: set[str]) -> Morphemes:
    """KLUE's tags and allomorphs; nothing, which means unknown, if a tag has no counterpart."""
    result: list[Morpheme] = []
    for form, tag in morphemes:
        tag = determiners.get(form, "MMD") if tag == "MM" else SAME_TAG.get(tag, tag.partition("-")[0])
        if tag == "Z_CODA":  # the ㅇ of 좋아용
            continue
        if (tag[0] == "E" or (form == "용" and tag == "JX")) and form[-1] in CHATTY:
            form = form[:-1] + CHATTY[form[-1]]
        form = STANDARD.get((form, tag), form)
        if (form, tag) == ("요", "EF") and result and result[-1][0].endswith("되"):  # 되요, for 돼요
            form = "어요"
        if tag == "XSM" and result:  # 깨끗 + 이
            form, tag = result.pop()[0] + form, "MAG"
        if tag.startswith("E") and result and form[0] in "아어여았었였":
            form = in_harmony(form, "었" if result[-1][1].startswith("E") else result[-1][0])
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
            of_verb = any(tag[0] == "V" for _, tag in theirs[a:b]) and (b - a, d - c) != (1, 1)
            if operation == "replace" and b - a <= LONGEST_RULE and not numeric and not of_verb:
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


class Reconciler:
    def __init__(
        self, klue: list[Record], klue_by_kiwi: list[Record], whole: Callable[[str, Morphemes], Morphemes]
    ) -> None:
        """`whole` joins the morphemes of a word's dictionary verbs, which no rule may then split."""
        self.whole = whole
        gold = {record.text: record.words or [] for record in klue}
        counts = Counter(morpheme for words in gold.values() for word in words for morpheme in word.morphemes)
        determiners = {form: tag for (form, tag), _ in reversed(counts.most_common()) if tag.startswith("MM")}
        tags = {tag for _, tag in counts} | {"IC", "JKV", "SE", "XR"}  # these four are rare in news
        self.respell = partial(respell, determiners=determiners, tags=tags)
        self.pairs = [
            (whole(text, self.respell(theirs.morphemes)), whole(text, word.morphemes))
            for record in klue_by_kiwi
            for theirs, word in zip(record.words or [], gold.get(record.text, []), strict=False)
            for text in [record.text[word.start : word.end]]
        ]

    def converter(self, support: int) -> Callable[[str, Morphemes], Morphemes]:
        """Rewrites a word's morphemes by the rules that KLUE shows at least `support` times."""
        rules = learn_rules(self.pairs, support)
        return lambda text, morphemes: self.whole(
            text, rewrite(self.whole(text, self.respell(morphemes)), rules)
        )
