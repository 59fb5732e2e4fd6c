"""What the Sejong tags (upper case) and the KAIST tags (lower case) mean to the rest of spaCy."""

from functools import cache

Morpheme = tuple[str, str]  # (form, tag)

SPACE_TAG = "_SP"  # spaCy's tag for whitespace; Sejong's SP is the comma

# The longest prefix of a tag decides.
_UNIVERSAL = {
    "NOUN": "NN XR XSN XPN SH nc nb xsn xp",
    "PROPN": "NNP nq",
    "PRON": "NP np",
    "NUM": "NR SN nn",
    "VERB": "VV XSV pv xsv",
    "ADJ": "VA VCN XSA pa xsm",
    "AUX": "VX VCP px jp",
    "DET": "MM mm",
    "ADV": "MAG ma xsa",
    "CCONJ": "MAJ JC maj jcj",
    "SCONJ": "EC ec",
    "INTJ": "IC ii",
    "ADP": "J j",
    "PART": "E e",
    "PUNCT": "SF SP SS SE SO SC sf sp sl sr sd se",
    "SYM": "SW SY su sy",
    "SPACE": SPACE_TAG,
}
_BY_PREFIX = {prefix: pos for pos, prefixes in _UNIVERSAL.items() for prefix in prefixes.split()}


@cache
def universal_pos(tag: str) -> str:
    return next((_BY_PREFIX[tag[:n]] for n in range(len(tag), 0, -1) if tag[:n] in _BY_PREFIX), "X")


@cache
def conjugates(tag: str) -> bool:
    """Whether the dictionary form is the stem with 다."""
    return universal_pos(tag) in ("VERB", "ADJ", "AUX")


def is_ending(tag: str) -> bool:
    return universal_pos(tag) in ("PART", "SCONJ")


def is_bound(tag: str) -> bool:
    """Whether a morpheme leans on the one before, and so can't open a sentence."""
    return tag.upper().startswith(("J", "E", "XS", "VX", "VCP", "PX"))
