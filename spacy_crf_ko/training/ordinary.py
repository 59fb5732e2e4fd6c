"""Everyday Korean, which shows a new label what it is not, and how it looks in other wording."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..bundled import load
from ..emitters.features import BUNDLED, read_lexicon
from ..features.topic import Topic
from ..features.units import Units
from ..formats import Entity, Record, read_records
from ..korean.analysis import FIRST, LAST, analyse_all
from ..korean.hashing import hash_text
from ..morphology.word_list import morpheme_key
from ..pipeline.draft import Draft
from .cutting import cut_records
from .mixing import Stream
from .swapping import invent_name, swap_names

NAMELESS_TEXT, MARKED_TEXT, GENRES_TEXT = (
    Path(__file__).with_name(f"{kind}-text.txt") for kind in ("ordinary", "marked", "genres")
)
_NOUN = re.compile(r"(?m)^([가-힣]{2,8})\tNN[GP]$")
_READ = 2000  # of the user's sentences
_ALIKE = 0.4  # the share at which a cluster or a label is taken to overlap with one of the user's
_STRANGE, _STRANGE_A_PASS = 4000, 300  # sentences with rare words
_GENRES_A_PASS = 400  # all of them on each pass would outweigh the user's sentences
_SPLICED = 0.3  # the share of those words that are made up
_POSITIVES, _INVENTED = 120, 0.7  # sentences a pass with a name, and the share of names that are made up
_ON_TOPIC = 3  # the least affinity of the word beside that name
_CONTENT_TAGS = ("NNG", "NNP", "VV", "VA")


def _units(records: Sequence[Record]) -> Units:
    return Units.of(analyse_all([record.text for record in records]))


def _clusters(records: Sequence[Record]) -> Iterator[dict[int, int]]:
    """For each record, the lexicon's cluster at each character that has one."""
    units = read_lexicon(BUNDLED).describe(_units(records))
    pairs = list(zip(units.starts.tolist(), units.column("cluster").tolist(), strict=True))
    for first, last in zip(units.offsets[:-1], units.offsets[1:], strict=True):
        yield {start: cluster for start, cluster in pairs[first:last] if cluster}


def _alike_clusters(records: Sequence[Record]) -> set[int]:
    """The clusters whose words the user often marks."""
    seen, marked = Counter[int](), Counter[int]()
    for record, clusters in zip(records, _clusters(records), strict=True):
        seen.update(clusters.values())
        marked.update(clusters.get(i, 0) for e in record.entities or () for i in range(e.start, e.end))
    return {cluster for cluster, count in seen.items() if marked[cluster] >= _ALIKE * count}


class OrdinaryText:
    """The package's everyday sentences, set against a user's annotated `records` and `names` by label."""

    def __init__(self, records: Sequence[Record], names: Mapping[str, Sequence[str]]) -> None:
        self._names = names
        self._own = list(islice(cut_records(records), _READ))
        self._alike_clusters = _alike_clusters(self._own)
        self._texts = read_records(NAMELESS_TEXT) + read_records(MARKED_TEXT)
        self._bundled: dict[str, Any] = dict(load().pipeline)
        self._words = self._bundled["crf_morph"].word_list
        self._nouns = sorted(set(_NOUN.findall(self._words.morphemes.decode())).difference(*names.values()))
        pairs = zip(self._texts, _noun_slots(self._texts), strict=True)
        self._frames = [(record, slots) for record, slots in pairs if len(slots) > 1]

    @cached_property
    def topic(self) -> Topic:
        """What the sentences with entities are about, going by the morphology's word vectors."""
        entries, tags = self._words.entries, [self._words.tags.index(tag) for tag in _CONTENT_TAGS]
        entries = entries[(entries["vector"] > 0) & np.isin(entries["tag"], tags)]
        keys, firsts = np.unique(entries["word"], return_index=True)
        own = _units([record for record in self._own if record.entities])
        return Topic.learned(keys, self._words.vectors[entries["vector"][firsts]], own, _units(self._texts))

    def negatives(self) -> Stream:
        """The sentences as being outside the user's labels, and on each pass some of two more kinds.

        Without rare words, a new label takes every unknown word for its own. Without news and reviews,
        it takes titles and acronyms.
        """
        chance, nouns = random.Random(0), [noun for noun in self._nouns if len(noun) > 2]

        def rare_word(*_: Any) -> str:
            first, second = chance.sample(nouns, 2)
            return first[:2] + second[-2:] if chance.random() < _SPLICED else first

        texts = [
            swap_names(Record(record.text, chance.sample(slots, 2)), rare_word).text
            for record, slots in chance.choices(self._frames, k=_STRANGE)
        ]
        plain, strange = self._outside(self._texts), self._outside(self._guessed(texts))
        genres = self._outside(read_records(GENRES_TEXT))
        return Stream(
            lambda: plain + chance.sample(strange, _STRANGE_A_PASS) + chance.sample(genres, _GENRES_A_PASS),
            len(plain) + _STRANGE_A_PASS + _GENRES_A_PASS,
        )

    def positives(self) -> Stream:
        """A few sentences with a name, or one like it, and a word of the `topic` in place of two nouns.

        They teach that the subject and the spelling are enough, where the wording is not the user's.
        """
        chance, frames = random.Random(0), [frame for frame in self._frames if not frame[0].entities]
        keys = np.array([morpheme_key((noun, "NNG")) for noun in self._nouns], np.uint32)
        on_topic = list(compress(self._nouns, self.topic.affinities_of(keys) >= _ON_TOPIC))

        def choose(_: str, entity: Entity) -> str:
            if not entity.label:
                return chance.choice(on_topic)
            listed = self._names[entity.label]
            return invent_name(listed, chance) if chance.random() < _INVENTED else chance.choice(listed)

        def read() -> Iterator[Record]:
            for record, slots in chance.choices(frames, k=_POSITIVES):
                name, other = chance.sample(slots, 2)
                slots = [name._replace(label=chance.choice(sorted(self._names))), other]
                made = swap_names(Record(record.text, slots), choose)
                yield Record(made.text, [e for e in made.entities or () if e.label], complete_labels=())

        return Stream(read, _POSITIVES)

    def _guessed(self, texts: list[str]) -> list[Record]:
        """The texts with the bundled model's entities."""
        self._bundled["crf_ner"].annotate(draft := Draft(texts))
        return [
            Record(text, [Entity(*guess[:3]) for guess in guesses])
            for text, guesses in zip(texts, draft.entities, strict=True)
        ]

    @cached_property
    def _alike_labels(self) -> set[str]:
        """The labels that the bundled model often gives to the entities of one of the user's labels."""
        own, pairs = Counter[str](), Counter[tuple[str, str]]()
        for record, guesses in zip(self._own, self._guessed([r.text for r in self._own]), strict=True):
            guessed_at = {i: label for start, end, label in guesses.entities or () for i in range(start, end)}
            for start, end, label in record.entities or ():
                own[label] += 1
                pairs.update({(label, guessed_at[i]) for i in range(start, end) if i in guessed_at})
        return {guessed for (label, guessed), count in pairs.items() if count >= _ALIKE * own[label]}

    def _outside(self, records: list[Record]) -> list[Record]:
        """The records with their words marked as no entity, but for those like the user's entities."""
        negatives = []
        for record, own in zip(records, _clusters(records), strict=True):
            unknown = {i for i, cluster in own.items() if cluster in self._alike_clusters}
            for start, end, label in record.entities or ():
                (unknown.update if label in self._alike_labels else unknown.difference_update)(
                    range(start, end)
                )
            words = (word.span() for word in re.finditer(r"\S+ ?", record.text))
            outside = tuple(span for span in words if unknown.isdisjoint(range(*span)))
            negatives.append(Record(record.text, [], complete_labels=(), outside=outside))
        return negatives


def _noun_slots(records: Sequence[Record]) -> Iterator[list[Entity]]:
    """For each record, the nouns of two letters or more that begin a word."""
    units = _units(records)
    is_noun = np.isin(units.column("tag"), [hash_text("NNG"), hash_text("NNP")])
    opens = is_noun & (units.column("word_place") == FIRST) & (units.column("place") == FIRST)
    starts, ends = units.starts, units.ends
    lasts = np.flatnonzero(units.column("place") == LAST)
    for first, stop in pairwise(units.offsets):
        firsts = first + np.flatnonzero(opens[first:stop])
        spans = zip(starts[firsts].tolist(), ends[lasts[lasts.searchsorted(firsts)]].tolist(), strict=True)
        yield [Entity(start, end, "") for start, end in spans]
