"""The fullest mention of each person, body and place in one text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from .abbreviations import abbreviates, picks_from, stems

_UNNAMED = frozenset(("", "QT", "DT", "TI"))
_MOST_RIVALS = 200  # among more names with one initial, a match is a coincidence
_REACH = 60  # characters after a name that may hold its title or its definition

_LEGAL_FORM = re.compile(
    r"^(?:\([주사재유]\)|(?:주식|유한)회사|[사재]단법인)(?=..)|(?<=..)(?:\(주\)|주식회사)$"
)
_ASIDE = re.compile(r"(?<=\S\S) ?\((?![주사재유]\))([^()]*)\)?$")
_QUOTES = "'\"‘’“”「」『』"
_DEFINITION = re.compile(
    rf"[{_QUOTES}]? ?(?:\([^()]*\) ?)?\((?:[^()]*[,·/ ])?(?:이하|약칭)[ :]*[{_QUOTES}]?"
    rf"(?P<short>[^(){_QUOTES},·]+?)(?:[{_QUOTES},·]|이?라고? ?(?:한다|함|칭)|\))"
)
_BRACKETED = re.compile(r" ?\((?P<short>[^(),·]+)[),·]")
_ACRONYM = re.compile("[A-Z][A-Za-z&0-9-]*[A-Z]")
_LATIN_NAME = re.compile("[A-Z][a-z]+")  # of one word: beside a longer one, the Korean is often a part
_KOREAN_NAME = re.compile("(?P<surname>남궁|황보|제갈|선우|독고|[가-힣])(?P<given>[가-힣]{1,2})")
_SURNAME = re.compile("(?P<surname>남궁|황보|제갈|선우|독고|[가-힣])(?= |씨$|$)")
# Two syllables tell titles apart, and leave out the particle.
_TITLE = re.compile(
    r" ?(?:\([^()]*\) ?)?(?:(?:전|현|신임) )?(?P<title>씨|[군양옹](?![가-힣]{2})|부?[가-힣]{2}|[A-Z]{2})"
)
_APPOSITION = re.compile(r"(?: ?\([^()]*\))?.*?(?:[은는이가을를와과](?= )|[,.\n]|$)")
_RANK = re.compile("대통령|총리|장관|회장|여사|감독|의장|대표|선수|고문|주지사|의원")


class _Named(NamedTuple):
    """One mention of a name."""

    written: str  # without an aside in brackets
    key: str  # the same however it is spaced, and with or without ㈜
    label: str
    after: str  # the text that follows, from any aside on
    id: str


_Thing = tuple[str, str]  # a label and a key


def full_names(text: str, mentions: Sequence[Any]) -> list[str]:
    """For each of a text's mentions, a user word's id, or else the fullest mention of the same thing.

    Mentions are in the text's order, and have a `start`, `end`, `label` and `id`. In doubt, a mention's
    name is its own text.
    """
    named = [_read(text, mention) for mention in mentions]
    things: dict[_Thing, list[_Named]] = defaultdict(list)
    for name in named:
        if name.label not in _UNNAMED and name.key:
            things[name.label, name.key].append(name)
    fuller = _abbreviated(things)
    defined = _defined(things)
    people = _People(things)
    best = {
        thing: next((name.id for name in names if name.id), max((n.written for n in names), key=_fullness))
        for thing, names in things.items()
    }
    found = []
    for name in named:
        thing = name.label, name.key
        if name.id or thing not in things:
            found.append(name.id or name.written)
            continue
        if name.label == "PS":
            thing = people.resolve(name) or thing
        for _ in range(2):  # an acronym's definition may itself be an abbreviation
            thing = defined.get(thing[1]) or fuller.get(thing, thing)
        found.append(best[thing])
    return found


def _fullness(written: str) -> tuple[int, int]:
    """Of two spellings with the same letters, the one with less whitespace wins, as a wrap may add some."""
    return len("".join(written.split())), -len(written)


def _key(written: str) -> str:
    return _LEGAL_FORM.sub("", "".join(normalize("NFKC", written).split()))


def _read(text: str, mention: Any) -> _Named:
    written = text[mention.start : mention.end]
    if mention.label not in _UNNAMED and len(written) <= _REACH and (aside := _ASIDE.search(written)):
        written = written[: aside.start()]
    end = mention.start + len(written)
    return _Named(
        written, _key(written), mention.label, normalize("NFC", text[end : end + _REACH]), mention.id
    )


def _only(candidates: Iterable[_Thing]) -> _Thing | None:
    distinct = set(candidates)
    return distinct.pop() if len(distinct) == 1 else None


def _defined(things: dict[_Thing, list[_Named]]) -> dict[str, _Thing | None]:
    """What the text's own brackets say that a key stands for: None if they say two things."""
    meanings: dict[str, list[_Thing]] = defaultdict(list)
    for thing, names in things.items():
        label, key = thing
        for name in names:
            if definition := _DEFINITION.match(name.after):
                meanings[_key(definition["short"])].append(thing)
            elif bracketed := _BRACKETED.match(name.after):
                other = _key(bracketed["short"])
                is_latin = _ACRONYM.fullmatch(other) or (label == "OG" and _LATIN_NAME.fullmatch(other))
                if is_latin and not key.isascii() and label != "PS":  # not 오지환(LG)
                    meanings[other].append(thing)
                elif _ACRONYM.fullmatch(key) and label == "OG" and _spells_out(other, things):
                    meanings[key].append((label, other))
                elif label != "PS" and picks_from(other, key):
                    meanings[other].append(thing)
    return {short: _only(fulls) for short, fulls in meanings.items()}


def _spells_out(key: str, things: dict[_Thing, list[_Named]]) -> bool:
    """Tell whether a name after an acronym is its full form. A short one is often a place: PSG(프랑스)."""
    return len(key) > 4 and ("OG", key) in things


def _abbreviated(things: Iterable[_Thing]) -> dict[_Thing, _Thing]:
    """The bodies and places that abbreviate exactly one other."""
    bodies = [thing for thing in things if thing[0] in ("OG", "LC") and len(thing[1]) <= _REACH]
    by_initial: dict[_Thing, list[tuple[str, str]]] = defaultdict(list)
    for label, key in bodies:
        for stem in stems(key):
            by_initial[label, stem[0]].append((stem, key))
    fulls: dict[_Thing, set[_Thing]] = {}
    for label, key in bodies:
        rivals = by_initial[label, key[0]]
        fulls[label, key] = {
            (label, full)
            for stem, full in (rivals if len(rivals) <= _MOST_RIVALS else ())
            if len(full) > len(key) and abbreviates(key, stem, label == "LC")
        }
    fullest = {short: _only(full for full in found if not fulls[full]) for short, found in fulls.items()}
    return {short: full for short, full in fullest.items() if full}


class _People:
    """The text's people, by the parts of their names that may stand for the whole."""

    def __init__(self, things: dict[_Thing, list[_Named]]) -> None:
        self.by_surname: dict[str, list[_Thing]] = defaultdict(list)
        self.by_part: dict[str, list[_Thing]] = defaultdict(list)
        self.titles: dict[_Thing, str] = {}  # the words that follow each mention, up to a particle
        for thing, names in things.items():
            if thing[0] != "PS":
                continue
            words = normalize("NFC", names[0].written).split()
            if (korean := _KOREAN_NAME.fullmatch(" ".join(words))) and korean["given"] != "씨":
                self.by_surname[korean["surname"]].append(thing)
                if len(korean["given"]) == 2:
                    self.by_part[korean["given"]].append(thing)
            elif len(words) > 1 and not _RANK.fullmatch(words[-1]):
                for word in {word for word in (words[0], words[-1]) if len(word) > 1}:
                    self.by_part[word].append(thing)
                if len(words[-1]) == 1:  # 팀 쿡
                    self.by_surname[words[-1]].append(thing)
            self.titles[thing] = "\n".join({_apposition(name.after) for name in names[:_MOST_RIVALS]})

    def resolve(self, name: _Named) -> _Thing | None:
        """Find whom a part of a name means. A surname must have that person's title, and no part another."""
        written = normalize("NFC", name.written)
        if surname := _SURNAME.match(written):
            title = _TITLE.match(written[surname.end() :] + name.after)
            people = self.by_surname.get(surname[0], ())
            if not title or len(people) > _MOST_RIVALS:
                return None
            return _only(person for person in people if self._has_title(person, title["title"]))
        part, _, own_rank = written.partition(" ")  # an entity may hold its title
        own_rank = own_rank if _RANK.fullmatch(own_rank) else ""
        people = self.by_part.get(part if own_rank else name.key, ())
        person = people[0] if len(people) == 1 else None
        rank = _RANK.search(own_rank or _apposition(name.after))
        if person and rank and _RANK.search(self.titles[person]) and not self._has_title(person, rank[0]):
            return None  # 오바마 대통령 is not 미셸 오바마 여사
        return person

    def _has_title(self, person: _Thing, title: str) -> bool:
        titles = self.titles[person]
        if len(title) == 1:  # 군 and 양 are also syllables of other words
            return re.search(rf"(?m)^(?: ?\([^()]*\))? ?{title}", titles) is not None
        return titles.count(title) > titles.count("부" + title)


def _apposition(after: str) -> str:
    return _APPOSITION.match(after)[0].replace("최고경영자", "최고경영자 CEO")  # type: ignore[index]
