"""One spelling for morphemes that corpora and analysers write differently by convention."""

from collections.abc import Collection
from functools import lru_cache

from ..errors import InputError
from .hangul import TYPED_LETTERS
from .spelling import Morpheme

_MERGED_TAGS = dict.fromkeys(("MMA", "MMD", "MMN"), "MM") | {"NNBC": "NNB", "XSM": "XSA"}
_ENDING_STARTS = str.maketrans("았였아여을은음습", "었었어어ㄹㄴㅁㅂ")
_SHORT_PARTICLES = {"은": "ㄴ", "는": "ㄴ", "을": "ㄹ", "를": "ㄹ"}


@lru_cache(maxsize=1 << 16)
def neutral(form: str, tag: str) -> Morpheme:
    """Folds allomorphs (았/었, 은/ㄴ), kinds of letter, symbol tags and subtypes of a tag."""
    tag = tag.removesuffix("-R").removesuffix("-I")
    tag = _MERGED_TAGS.get(tag, tag)
    form = form.translate(TYPED_LETTERS)
    if tag.startswith(("S", "W")):
        return form, tag if tag in ("SL", "SH", "SN") else "S"
    if tag.startswith("E"):
        form = form[:1].translate(_ENDING_STARTS) + form[1:]
    if tag.startswith(("E", "J")) and form != "으":
        form = form.removeprefix("으")
    return _SHORT_PARTICLES.get(form, form) if tag.startswith("J") else form, tag


def check_tags(given: set[str], known: Collection[str]) -> None:
    """Refuse gold tags that a model lacks, other than those that it divides more finely, such as MM."""
    for tag in given.difference(known):
        if neutral("", tag) not in {neutral("", other) for other in known}:
            raise InputError(f"The tag {tag!r} is not one of the model's: train a new model for it.")
