"""Settle user words against the entities that the model guessed."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, count, pairwise
from operator import attrgetter

from ..formats.user_words import UserWord
from ..morphology.tokens import Tokens
from .draft import Draft, Mention

_LABEL, _ID = attrgetter("label"), attrgetter("id")
_NAME_TAGS = ("NNP", "SL", "SH")  # proper nouns, Latin letters and Hanja

Words = Mapping[tuple[str, str], UserWord]  # by word and tag


def settle_user_words(draft: Draft, words: Words) -> None:
    """Remove guessed entities that cut a user word or overlap a labelled one, which becomes an entity.

    An entity that a rule or another component set stays, and then the word makes none.
    """
    tokens = draft.tokens
    assert tokens is not None
    all_starts, all_ends = tokens.bounds.tolist()
    _label_listed_names(draft, tokens, words)
    for text, (first, last) in enumerate(pairwise(tokens.offsets.tolist())):
        readings, entities = tokens.readings[first:last], draft.entities[text]
        groups = [entities, *(group[text] for group in draft.spans.values())]
        if any(groups):
            starts, ends = set(all_starts[first:last]), set(all_ends[first:last])
            for group in groups:
                group[:] = [e for e in group if not e.guessed or (e.start in starts and e.end in ends)]
        if labelled := list(compress(count(first), map(_LABEL, readings))):
            found = [
                Mention(all_starts[t], all_ends[t], tokens.readings[t].label, float(tokens.confidences[t]))
                for t in labelled
            ]
            word_ends = [word.end for word in found]
            entities[:] = [e for e in entities if not (e.guessed and _overlaps(e, found, word_ends))]
            draft.add_entities(text, found)
        if named := list(compress(count(first), map(_ID, readings))):
            draft.named_tokens[text] = named
            ids = {all_starts[t]: tokens.readings[t].id for t in named}
            entities[:] = [entity._replace(id=ids.get(entity.start, "")) for entity in entities]


def _label_listed_names(draft: Draft, tokens: Tokens, words: Words) -> None:
    """Give a listed proper noun's label and id to each token that spells it and that a model reads as a name.

    Such a token may have won as the model's own word, as the initial in A씨 or the surname in 이 대표 does.
    """
    (starts, ends), readings = tokens.bounds.tolist(), tokens.readings
    for text, (first, last) in enumerate(pairwise(tokens.offsets.tolist())):
        guessed = {entity[:2] for entity in draft.entities[text] if entity.guessed}
        for t in range(first, last):
            if readings[t].tag in _NAME_TAGS or (starts[t], ends[t]) in guessed:
                word = words.get((draft.texts[text][starts[t] : ends[t]], "NNP"))
                if word and word.label and word.weight >= 0 and not (word.is_literal or readings[t].label):
                    readings[t] = replace(readings[t], label=word.label, id=word.id)


def _overlaps(entity: Mention, words: list[Mention], word_ends: list[int]) -> bool:
    following = bisect_right(word_ends, entity.start)
    return following < len(words) and words[following].start < entity.end
