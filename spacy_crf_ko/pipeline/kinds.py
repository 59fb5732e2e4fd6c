"""The kind of an entity or a thing: its subclass in the national standard, told by a linear model."""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from spacy.util import minibatch

from ..emitters.features import BUNDLED, FeatureShim, read_lexicon
from ..features.units import Schema, Units
from ..kernels.arrays import Bools
from ..korean.analysis import analyse_all
from ..korean.glossary import ENTITIES, KINDS, THINGS, label_of
from ..korean.mecab import DEFAULT_BINDING
from ..korean.values import read_value
from ..korean.values.quantities import CURRENCIES

Place = tuple[str, int, int, str]  # a text, and a span's start, end and label in it

WEIGHTS = Path(__file__).parents[1] / "model" / "kinds"
LABELS = (*ENTITIES, *THINGS)
_BY_RULE = {"ADDRESS": "LC_OTHERS", "PHONE": "QT_PHONE", "EMAIL": "TMI_EMAIL", "URL": "TMI_SITE"}
# Where KLUE and the standard draw their lines differently: a country's team is an OG in one, for example.
_ALSO = {
    "PS": ("AFA_VIDEO",),
    "LC": ("OG", "AF_BUILDING", "AF_CULTURAL_ASSET", "AF_ROAD"),
    "OG": ("LC", "TMI_SERVICE"),
    "QT": ("EV_SPORTS", "TM_SPORTS"),
}
_POINTS_IN_TIME = ("DT_DAY", "DT_MONTH", "DT_YEAR", "TI_HOUR", "TI_MINUTE")
_REACH, _LONGEST, _BATCH = 24, 60, 2000  # characters of context, characters of a span, and spans at a time
_NUMBER = re.compile(r"\d[\d,.]*")


class _Spelling(NamedTuple):
    """The attributes that are read from a span's text and the words around it."""

    label: str
    text: str  # with each number as 0, and no spaces
    length: str
    prefix1: str
    prefix2: str
    suffix1: str
    suffix2: str
    suffix3: str
    first_word: str
    last_word: str
    unit: str  # what follows the last number
    unit1: str
    number: str  # the first, with no more than its leading digit
    char_before: str
    word_before: str
    word_before2: str
    after1: str
    after2: str
    word_after: str
    word_after2: str


# These are read at the span's first and last character, from MeCab and the lexicon.
_ANALYSED = ("form", "tag", "sense", "cluster", "group", "name", "name_type")
_COLUMNS = (*_Spelling._fields, *(f"{end}_{name}" for end in ("first", "last") for name in _ANALYSED))
SPANS = Schema.of((*_COLUMNS, "span_back", "span_ahead"), {"span": _COLUMNS})


def _plain(text: str) -> str:
    return normalize("NFKC", text).lower()


def _spell(text: str, start: int, end: int, label: str) -> _Spelling:
    before, after = _plain(text[max(start - _REACH, 0) : start]), _plain(text[end : end + _REACH])
    own = _plain(text[max(start, end - _LONGEST) : end])
    words = _NUMBER.sub("0", own).split() or [""]
    joined, number = "".join(words), _NUMBER.search(own)
    unit = joined.rpartition("0")[2] if number else words[-1]
    earlier, later = ["", "", *before.split()], [*after.partition(" ")[2].split(), "", ""]
    return _Spelling(
        label=label,
        text=joined,
        length=str(min(len(joined), 8)),
        prefix1=joined[:1],
        prefix2=joined[:2],
        suffix1=joined[-1:],
        suffix2=joined[-2:],
        suffix3=joined[-3:],
        first_word=words[0],
        last_word=words[-1],
        unit=unit,
        unit1=unit[:1],
        number=number[0][0] + re.sub(r"\d", "0", number[0][1:]) if number else "",
        char_before=before[-1:],
        word_before=earlier[-1][:3],
        word_before2=earlier[-2][:2],
        after1=after[:1],
        after2=after[:2],
        word_after=later[0][:2],
        word_after2=later[1][:2],
    )


def span_units(places: Sequence[Place]) -> Units:
    """One unit for each of N spans."""
    values = np.zeros((len(places), len(SPANS.columns)), np.uint32)
    spelled = len(_Spelling._fields)
    values[:, :spelled] = [[zlib.crc32(part.encode(errors="replace")) for part in _spell(*p)] for p in places]
    names = [text[max(start, end - _LONGEST) : end].strip() or "." for text, start, end, _ in places]
    characters = read_lexicon(BUNDLED).describe(Units.of(analyse_all(names, DEFAULT_BINDING)))
    columns = [characters.schema.columns.index(name) for name in _ANALYSED]
    ends = characters.offsets[:-1], characters.offsets[1:] - 1
    values[:, spelled:-2] = np.hstack([characters.values[rows][:, columns] for rows in ends])
    return Units((), SPANS, values, np.arange(len(places) + 1))


@cache
def possible_kinds(label: str) -> Bools:
    """(K,) which of `KINDS` a span with this label may have."""
    return np.array([label_of(kind) == label or kind.startswith(_ALSO.get(label, ())) for kind in KINDS])


@cache
def _bundled_weights() -> FeatureShim:
    return FeatureShim([], 0.0).from_bytes(WEIGHTS.read_bytes())


def kinds_of(places: Sequence[Place], weights: FeatureShim | None = None) -> list[str | None]:
    """Each span's kind. A label of the user's own has none, unless it is itself a kind."""
    found = [label if label in KINDS else _BY_RULE.get(label) for *_, label in places]
    names = list(KINDS)
    for batch in minibatch((i for i, place in enumerate(places) if place[3] in LABELS), _BATCH):
        scores = (weights or _bundled_weights()).score(span_units([places[i] for i in batch]))
        scores[~np.array([possible_kinds(places[i][3]) for i in batch])] = -np.inf
        for i, kind in zip(batch, scores.argmax(axis=1).tolist(), strict=True):
            found[i] = _fitting_value(names[kind], places[i])
    return found


def _fitting_value(kind: str, place: Place) -> str:
    """Correct a kind that the span's value contradicts: money is a price, and a length of time is no day."""
    label = place[3]
    if kind == "QT_PRICE" or not (label in ("QT", "TI") or kind in _POINTS_IN_TIME):
        return kind
    value = read_value(*place) or {}
    if label == "QT":
        return "QT_PRICE" if value.get("unit") in CURRENCIES else kind
    if kind == "TI_DURATION" and list(value) == ["time"]:
        return "TI_HOUR" if str(value["time"]).endswith(":00") else "TI_OTHERS"
    return f"{label}_DURATION" if "duration" in value and kind in _POINTS_IN_TIME else kind
