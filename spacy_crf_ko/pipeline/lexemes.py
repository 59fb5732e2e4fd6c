"""Lexical attributes for our tokenizer's vocab. spaCy's own Korean defaults are left as they are.

Every new word calls two dozen getters. These give spaCy's values, but are written in C or return early,
apart from `is_stop`, `like_num` and `like_url`, which are our own.
"""

import re
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from spacy import attrs
from spacy.lang import ko, lex_attrs
from spacy.lang.norm_exceptions import BASE_NORMS

from ..korean.word_kinds import STOP_WORDS, like_num, like_url
from .noun_chunks import noun_chunks

_SYLLABLES = re.compile("[가-힣]{1,99}").fullmatch
_MARKS = [*map(chr, range(0x21, 0xC0)), *map(chr, range(0x2010, 0x2040)), "❮", "❯", "''", "``"]


def _among(words: Iterable[str]) -> Callable[[str], bool | None]:
    """spaCy leaves a flag unset for None, which is quicker than setting it to False."""
    return dict.fromkeys(words, True).get


class _Norms(dict[str, str]):
    __missing__ = staticmethod(str.lower)


def _shape(text: str) -> str:
    if _SYLLABLES(text):
        return "xxxx"[: len(text)]
    return lex_attrs.word_shape(text)


def _is_punct(text: str) -> bool:
    return not text.isalnum() and lex_attrs.is_punct(text)


def _is_currency(text: str) -> bool:
    return not text.isalnum() and lex_attrs.is_currency(text)


def _like_email(text: str) -> bool:
    return "@" in text and lex_attrs.like_email(text)


_GETTERS: dict[int, Callable[[str], Any]] = {
    attrs.LOWER: str.lower,
    attrs.NORM: _Norms(BASE_NORMS).__getitem__,
    attrs.PREFIX: itemgetter(0),
    attrs.SUFFIX: itemgetter(slice(-3, None)),
    attrs.SHAPE: _shape,
    attrs.LANG: "ko".format,  # ignores its argument
    attrs.IS_ALPHA: str.isalpha,
    attrs.IS_ASCII: str.isascii,
    attrs.IS_DIGIT: str.isdigit,
    attrs.IS_LOWER: str.islower,
    attrs.IS_SPACE: str.isspace,
    attrs.IS_TITLE: str.istitle,
    attrs.IS_UPPER: str.isupper,
    attrs.IS_PUNCT: _is_punct,
    attrs.IS_CURRENCY: _is_currency,
    attrs.IS_BRACKET: _among(filter(lex_attrs.is_bracket, _MARKS)),
    attrs.IS_QUOTE: _among(filter(lex_attrs.is_quote, _MARKS)),
    attrs.IS_LEFT_PUNCT: _among(filter(lex_attrs.is_left_punct, _MARKS)),
    attrs.IS_RIGHT_PUNCT: _among(filter(lex_attrs.is_right_punct, _MARKS)),
    attrs.IS_STOP: _among(STOP_WORDS),
    attrs.LIKE_EMAIL: _like_email,
    attrs.LIKE_NUM: like_num,
    attrs.LIKE_URL: like_url,
}


def adapt_vocab(vocab: Any) -> None:  # spaCy's stub for Vocab lacks these attributes
    """Install our getters and noun chunks on a vocab that has spaCy's Korean ones."""
    if vocab.lex_attr_getters.get(attrs.LIKE_NUM) is ko.LEX_ATTRS[attrs.LIKE_NUM]:
        vocab.lex_attr_getters.update(_GETTERS)
        vocab.lookups = vocab.lookups  # the setter lays a `lexeme_norm` table over the new getter
    vocab.get_noun_chunks = vocab.get_noun_chunks or noun_chunks
