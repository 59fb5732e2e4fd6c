"""Entities as a tag on each row: KLUE-NER, and CoNLL columns by character, morpheme or word."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple
from unicodedata import normalize

from ..errors import InputError
from .inline import MARKUP, mark_up, parse_markup
from .records import Entity, Record
from .rows import align, best_separator, join, one_line, sample_lines, split_row, whole_line
from .spans import Problems, decode_tags

_PREFIXED = re.compile(r"(?P<place>[BIESLUM])[-_](?P<label>\S+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>\S+)[-_](?P<place>[BIESLUM])", re.IGNORECASE)
_BARE = {"O": "O", "o": "O", "-": "O", "I": "I", "i": "I"}
_UNKNOWN = "_"  # the tag of a row that may or may not be part of an entity
_SAME_PLACE = {"L": "E", "U": "S", "M": "I"}
_HEADING = re.compile(r"tag|label|entity|class|^(ne|ner|bio|iob)\w*$|태그|레이블|라벨|개체", re.IGNORECASE)
_TOKEN_HEADING = re.compile(
    r"(word|token|form|char|morph\w*)s?|단어|어절|형태소|토큰|음절|글자", re.IGNORECASE
)
_SENTENCE_HEADING = re.compile(r"sent|문장", re.IGNORECASE)
_WITH_POS = re.compile(r".+/[A-Z+]{2,}")  # 학교/NNG
_COMMENT = re.compile(r'"?(#|; |\$.|-DOCSTART-)', re.IGNORECASE)
_COMMENT_OPENING = re.compile(r'^"?(?:# *text *=|## *[!-~]+?[\t,;|]|#+|;|\$)')
_SPACES = (" ", "_", "▁", "<SP>", "<sp>", "[SP]", "<space>", "SPACE")
# Sejong tags of morphemes that are written against the one before.
_ATTACHED = re.compile(r"(J[KXC]|E[PFCT]|XS|VCP|SF|SP|SC)[A-Z+]*")
_SURE_TAG = re.compile(r"[o-]|[BI][-_][A-Z_]+|[A-Z]+[-_][BI]")  # unlike U-20 and S-OIL, these are no words
_STATES_TEXT = re.compile(r'"?(# *text *=|\$)')
_BARE_ENDING = re.compile("[ㄴㄹㅁㅂㅆ\u11ab\u11af\u11b7\u11b8\u11bb][가-힣]*")  # as in 만나 + ㄴ
_UNCONTRACTED = re.compile("[가나사자차타하] 았|[서켜펴] 었")  # never written so: 가 + 았 is 갔
_ALIKE = 0.35  # even 갔다 and 가았다 reach this
_LONGEST_RESTORED = 5000  # characters; comparing two texts takes quadratic time


class _Row(NamedTuple):
    token: str
    place: str  # B, I, E, S, O or `_UNKNOWN`
    label: str
    word: str  # the index column, which some corpora repeat within a word
    attached: bool
    sentence: str  # the column that numbers sentences, which may be filled only where one begins


@dataclass
class _Sentence:
    line: int
    comments: list[str]
    rows: list[_Row] = field(default_factory=list)

    def texts(self) -> list[str]:
        """List what the comments may give as the sentence's text, with any markup and without it."""
        bare = [_COMMENT_OPENING.sub("", comment).strip() for comment in self.comments]
        return [*bare, *(MARKUP.sub(r"\1", text) for text in bare if "<" in text)]

    def is_unfinished(self) -> bool:
        """Tell whether a comment shows that more rows belong here, so that an empty row is a stray."""
        so_far = "".join([row.token for row in self.rows]).replace(" ", "")
        wholes = [text.replace(" ", "") for text in self.texts()]
        return so_far not in wholes and any(whole.startswith(so_far) for whole in wholes)


def _is_tag(tag: str) -> bool:
    return tag in _BARE or bool(_PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag))


def is_tagged_row(fields: list[str]) -> bool:
    return len(fields) > 1 and (_is_tag(fields[-1]) or any(f not in "-Iio" and _is_tag(f) for f in fields))


def count_tagged_rows(lines: list[str]) -> int:
    """Count the lines that are tagged rows. Without tabs or one sure tag, they are prose with hyphens."""
    count, separator = best_separator(lines, is_tagged_row)
    rows = (fields for line in lines if len(fields := split_row(line, separator)) > 1)
    return (
        count if separator == "\t" or any("O" in row or _SURE_TAG.fullmatch(row[-1]) for row in rows) else 0
    )


class _Layout:
    """Which column holds what in one file, and how its tags are spelled."""

    def __init__(self, text: str, lines: set[str], name: str) -> None:
        self.separator = best_separator(sample_lines(text), is_tagged_row)[1]
        self.fields = {line: split_row(line, self.separator) for line in lines}
        rows = [f for line, f in self.fields.items() if is_tagged_row(f) and not line.startswith("## ")]
        if not rows:
            raise InputError(f"{name}: no row has a token and a tag such as O or B-PER")
        self.width = Counter(map(len, rows)).most_common(1)[0][0]
        columns = list(zip(*(fields for fields in rows if len(fields) == self.width), strict=True))
        # Where chunks are tagged as well, as in CoNLL-2003, the entities come after them.
        shares = [min(sum(map(_is_tag, column)) / len(column), 0.8) for column in columns]
        self.tag = max(range(self.width), key=lambda i: (shares[i], i))
        top = (self.fields[line] for line in text.split("\n", 10)[:10] if not _COMMENT.match(line))
        names = next((f for f in top if len(f) == self.width > 2 and not is_tagged_row(f)), [])
        named = [(i, heading) for i, heading in enumerate(names) if i != self.tag]
        self.sentence = next((i for i, heading in named if _SENTENCE_HEADING.match(heading)), None)
        self.indexed = self.width > 2 and all(map(str.isdigit, columns[0])) and self.sentence != 0
        tokens = [i for i, heading in named if _TOKEN_HEADING.fullmatch(heading)]
        tokens += [i for i in range(self.indexed, self.width) if i not in (self.tag, self.sentence)]
        self.token = tokens[0] if tokens else self.sentence or 0
        self.sentence = None if self.token == self.sentence else self.sentence
        self.has_pos = 2 * sum(bool(_WITH_POS.fullmatch(token)) for token in columns[self.token]) > len(rows)
        tags = set(columns[self.tag])
        self.style = max(_PREFIXED, _SUFFIXED, key=lambda style: sum(bool(style.fullmatch(t)) for t in tags))

    def parse(self, line: str) -> _Row | None:
        fields = self.fields[line]
        if not fields or line.startswith("## ") or line.upper().startswith("-DOCSTART-"):
            return None
        if len(fields) == 1 and self.tag == 1:
            fields = ["", *fields]  # a space, trimmed away
        elif len(fields) == self.width + 1 and line.startswith(self.separator * 2):
            fields = [self.separator, *fields[2:]]
        if not self.tag < len(fields) <= self.width:
            return None
        fields = fields + [""] * (self.width - len(fields))
        if fields[self.tag] in _BARE:
            place, label = _BARE[fields[self.tag]], ""
        elif fields[self.tag] == _UNKNOWN:
            place, label = _UNKNOWN, ""
        elif match := self.style.fullmatch(fields[self.tag]):
            # A small letter for the place means that the file's case was changed.
            place, label = match["place"].upper(), match["label"]
            label = label.upper() if match["place"].islower() else label
        else:
            return None
        token, pos = fields[self.token], fields[self.token + 1 : self.tag]
        if self.has_pos and _WITH_POS.fullmatch(token):
            token, *pos = token.rsplit("/", 1)
        word = fields[0] if self.indexed else ""
        sentence = "" if self.sentence is None else fields[self.sentence]
        attached = any(map(_ATTACHED.fullmatch, pos))
        return _Row(token or " ", _SAME_PLACE.get(place, place), label, word, attached, sentence)

    def is_title(self, line: str) -> bool:
        fields = self.fields[line]
        return not is_tagged_row(fields) and (
            len(fields) != self.width or bool(_HEADING.search(fields[self.tag]))
        )

    def fault(self, line: str) -> str:
        fields = self.fields[line]
        if len(fields) != self.width:
            return f"expected {self.width} columns but found {len(fields)} in {line[:60]!r}"
        return f"{fields[self.tag]!r} is not a tag in this file's style, such as O, B-PER, B_PER or PER_B"


def _sentences(text: str, name: str) -> list[_Sentence]:
    lines = text.split("\n")
    layout = _Layout(text, set(lines), name)
    parsed = {line: layout.parse(line) for line in layout.fields}  # most lines recur
    sentences: list[_Sentence] = []
    comments: list[str] = []
    rows: list[_Row] | None = None
    for number, line in enumerate(lines, 1):
        if row := parsed[line]:
            if rows is None or row.sentence not in ("", rows[0].sentence):
                sentences.append(_Sentence(number, comments[-3:]))
                rows, comments = sentences[-1].rows, []
            rows.append(row)
        elif not layout.fields[line]:
            if rows and not rows[0].sentence and not sentences[-1].is_unfinished():
                rows = None
        elif _COMMENT.match(line):
            comments.append(whole_line(line, layout.separator))
            rows = None
        elif sentences or not layout.is_title(line):
            raise InputError(f"{name}:{number}: {layout.fault(line)}")
    if len(sentences) > 20 and all(len(sentence.rows) == 1 for sentence in sentences):
        raise InputError(f"{name}: an empty line follows every row; keep only those that end a sentence")
    return sentences


def _space_token(sentences: list[_Sentence]) -> str | None:
    """Find the token that stands for a space, if the rows spell out the spaces too."""
    tokens = Counter([row.token for sentence in sentences for row in sentence.rows])
    return next((space for space in _SPACES if tokens[space] > 0.05 * tokens.total()), None)


def _spell(sentence: _Sentence, space: str | None, by_character: bool) -> tuple[str, list[int]]:
    """Make a sentence's text from its rows, and find where each row starts in it."""
    rows = sentence.rows
    tokens = [row.token for row in rows]
    if space:
        if space != " ":
            tokens = [" " if token == space else token for token in tokens]
            sentence.rows = [row._replace(token=token) for row, token in zip(rows, tokens, strict=True)]
        return "".join(tokens), [0, *accumulate(map(len, tokens))]
    for text in sentence.texts():
        if starts := align(tokens, text):
            return text, starts
    if any(row.word and row.word == after.word for row, after in pairwise(rows)):
        return join(tokens, [False, *(row.word != after.word for row, after in pairwise(rows))])
    return join(tokens, [not (by_character or row.attached) for row in rows])


def _are_restored(sentences: list[_Sentence], by_character: bool) -> bool:
    """Tell whether the rows are restored morphemes. Of those, about one in twenty is an ending such as ㄴ."""
    rows = Counter(
        [row for sentence in sentences for row in sentence.rows if row.attached or not by_character]
    )
    endings = [row for row in rows if _BARE_ENDING.fullmatch(row.token)]
    count = sum(rows[row] for row in endings)
    spelled = (" ".join([row.token for row in sentence.rows]) for sentence in sentences if not by_character)
    uncontracted = sum(len(_UNCONTRACTED.findall(text)) for text in spelled)
    is_sure = uncontracted or count > 1 or any(row.attached or len(row.token) > 1 for row in endings)
    return count + uncontracted > 0.01 * rows.total() and bool(is_sure)


def _likeness(one: str, other: str) -> float:
    """Measure from 0 to 1 how much Hangul two texts share. An id can share many letters with English."""
    first, second = (Counter(re.findall("[가-힣]", normalize("NFC", text))) for text in (one, other))
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def _follow_comments(record: Record, sentence: _Sentence, problems: Problems) -> bool:
    """Take the text that a comment gives, and the entities that it marks. Returns whether one does.

    Rows of restored morphemes, such as 가 + 았 + 다, don't spell the text, 갔다.
    """
    texts = sentence.texts()
    if (text := record.text) not in texts:
        text = max(reversed(texts), key=lambda text: _likeness(text, record.text), default="")
        if _likeness(text, record.text) < _ALIKE and not any(map(_STATES_TEXT.match, sentence.comments)):
            return False
    marked = [entities for plain, entities in map(parse_markup, texts) if entities and plain == text]
    if marked:
        record.entities = marked[-1]
    elif text != record.text and record.entities:
        record.entities = _moved(record, text, problems)
    record.text = text
    return True


def _moved(record: Record, text: str, problems: Problems) -> list[Entity]:
    """Find the record's entities in another spelling of its text."""
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    matcher = SequenceMatcher(None, record.text[:_LONGEST_RESTORED], text[:_LONGEST_RESTORED], autojunk=False)
    for change, first, last, new_first, new_last in matcher.get_opcodes():
        if change == "equal":
            starts.update(zip(range(first, last), range(new_first, new_last), strict=True))
            ends.update(zip(range(last, first, -1), range(new_last, new_first, -1), strict=True))
        elif change == "replace":
            starts[first], ends[last] = new_first, new_last
    moved = []
    for start, end, label in record.entities or ():
        if start in starts and end in ends:
            moved.append(Entity(starts[start], ends[end], label))
        else:
            problems.add(record, f"the rows' {record.text[start:end]!r} is not in the comment's text")
    return moved


def _outside(rows: list[_Row], starts: list[int]) -> tuple[tuple[int, int], ...]:
    """Find the characters of each run of rows that are tagged O."""
    runs = (list(run) for place, run in groupby(range(len(rows)), lambda i: rows[i].place) if place == "O")
    return tuple((starts[run[0]], starts[run[-1]] + len(rows[run[-1]].token)) for run in runs)


def _opens_with_b(rows: list[_Row]) -> bool:
    """Tell whether the last entity opens with B. That rules out IOB1, where a sentence may open with I."""
    return next((row.place for row in reversed(rows) if row.place != "I"), "O") == "B"


def read_columns(text: str, name: str, problems: Problems) -> list[Record]:
    sentences = _sentences(text, name)
    space = _space_token(sentences)
    by_character = all(
        len(normalize("NFC", row.token)) == 1 or row.token == space for s in sentences for row in s.rows
    )
    is_restored = _are_restored(sentences, by_character)
    records = []
    for sentence in sentences:
        spelled, starts = _spell(sentence, space, by_character)
        records.append(record := Record(spelled, origin=f"{name}:{sentence.line}"))
        tagged = [(i, row) for i, row in enumerate(sentence.rows) if row.place not in ("O", _UNKNOWN)]
        tags = [(i, starts[i], starts[i] + len(row.token), row.place, row.label) for i, row in tagged]
        decode_tags(record, tags, problems)
        has_text = (is_restored or not by_character) and _follow_comments(record, sentence, problems)
        if is_restored and not has_text:
            cause = f"the rows are restored morphemes, which spell {spelled[:40]!r}"
            problems.add(record, f"{cause}; give the text in a comment, as # text = ...")
        if any(row.place == _UNKNOWN for row in sentence.rows):
            record.complete_labels = ()
            record.outside = _outside(sentence.rows, starts) if record.text == spelled else ()
    for record, (before, sentence) in zip(records[1:], pairwise(sentences), strict=True):
        last, first = before.rows[-1], sentence.rows[0]
        goes_on = last.place in "BI" and first.place in "IE" and first.label == last.label
        if goes_on and not sentence.comments and _opens_with_b(before.rows):
            problems.add(record, f"an empty line cuts the {last.label} entity that goes on here")
    return records


def _tagged(record: Record, pieces: Iterable[tuple[int, int]]) -> Iterator[str]:
    text = one_line(record.text)
    tags = ["O"] * len(text)
    for start, end, label in record.entities or ():
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return (f"{text[start:end]}\t{tags[start]}\n" for start, end in pieces)


def write_klue_ner(records: Iterable[Record]) -> Iterator[str]:
    for number, record in enumerate(records):
        rows = _tagged(record, pairwise(range(len(record.text) + 1)))
        yield f"## {number:05d}\t{mark_up(record)}\n{''.join(rows)}\n"


def write_conll(records: Iterable[Record]) -> Iterator[str]:
    """Write a word a row, cut where an entity starts or ends inside it. The comment keeps the spacing."""
    for record in records:
        text = one_line(record.text)
        cuts = {at for match in re.finditer(r"\S+", text) for at in match.span()}
        cuts.update(at for entity in record.entities or () for at in entity[:2])
        pieces = [(start, end) for start, end in pairwise(sorted(cuts)) if text[start] != " "]
        yield f"# text = {text}\n{''.join(_tagged(record, pieces))}\n"
