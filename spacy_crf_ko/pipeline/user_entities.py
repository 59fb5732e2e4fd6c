"""Settle user words against the entities that the model guessed."""

from bisect import bisect_right
from itertools import compress, count, pairwise
from operator import attrgetter

from .draft import Draft, Mention

_LABEL, _ID = attrgetter("label"), attrgetter("id")


def settle_user_words(draft: Draft) -> None:
    """Remove guessed entities that cut a user word or overlap a labelled one, which becomes an entity.

    An entity that a rule or another component set stays, and then the word makes none.
    """
    tokens = draft.tokens
    assert tokens is not None
    all_starts, all_ends = tokens.bounds.tolist()
    for text, (first, last) in enumerate(pairwise(tokens.offsets.tolist())):
        readings, entities = tokens.readings[first:last], draft.entities[text]
        groups = [entities, *(group[text] for group in draft.spans.values())]
        if any(groups):
            starts, ends = set(all_starts[first:last]), set(all_ends[first:last])
            for group in groups:
                group[:] = [e for e in group if not e.guessed or (e.start in starts and e.end in ends)]
        if labelled := list(compress(count(first), map(_LABEL, readings))):
            words = [
                Mention(all_starts[t], all_ends[t], tokens.readings[t].label, float(tokens.confidences[t]))
                for t in labelled
            ]
            word_ends = [word.end for word in words]
            entities[:] = [e for e in entities if not (e.guessed and _overlaps(e, words, word_ends))]
            draft.add_entities(text, words)
        if named := list(compress(count(first), map(_ID, readings))):
            draft.named_tokens[text] = named
            ids = {all_starts[t]: tokens.readings[t].id for t in named}
            entities[:] = [entity._replace(id=ids.get(entity.start, "")) for entity in entities]


def _overlaps(entity: Mention, words: list[Mention], word_ends: list[int]) -> bool:
    following = bisect_right(word_ends, entity.start)
    return following < len(words) and words[following].start < entity.end
