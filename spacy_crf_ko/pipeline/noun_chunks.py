"""`doc.noun_chunks` from tags and entities, with no parser."""

import re
from collections.abc import Iterator
from functools import cache

from spacy.tokens import Doc, Span, Token

from ..korean.tagset import universal_pos

# A letter for each token: determiner, noun, bound noun or suffix, suffix that makes a verb, or "-".
# A capital may only open a chunk. The noun in 공부하다 belongs to the verb.
_CHUNK = re.compile(r"(?:[Dd]d{0,3}[nb]|[Nn])[nb]*(?!v)")
_TIMES = ("DT", "TI")


@cache
def _role(tag: str) -> str:
    first = tag.partition("+")[0]
    if first.upper().startswith(("XSV", "XSA", "XSM")):
        return "v"
    if first.upper().startswith(("NNB", "NB", "XSN")):
        return "b"
    pos = universal_pos(first)
    if pos in ("NOUN", "PROPN", "PRON", "NUM") or first in ("SL", "f"):
        return "n"
    return "d" if pos == "DET" else "-"


def _letter(token: Token) -> str:
    if token.ent_iob_ == "I":
        return "n"
    role = "n" if token.ent_iob_ == "B" else _role(token.tag_)
    after_time = token.i > 0 and token.nbor(-1).ent_type_ in _TIMES and role != "b"
    return role.upper() if token.is_sent_start or after_time else role


def noun_chunks(tokens: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """Runs of nouns with their determiners, without particles."""
    if len(tokens) == 0:
        return
    if not tokens.doc.has_annotation("TAG"):
        raise ValueError(
            "noun_chunks needs tags: use a pipeline with crf_morph, such as spacy_crf_ko.load()."
        )
    label, first = tokens.vocab.strings.add("NP"), tokens[0].i
    for chunk in _CHUNK.finditer("".join(map(_letter, tokens))):
        yield first + chunk.start(), first + chunk.end(), label
