"""Words with their morphemes: CoNLL-U, KLUE-DP and `word<TAB>form/TAG + form/TAG` lines."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from .records import Entity, Morpheme, Record, Word
from .rows import SGML_LINE, align, best_separator, join, one_line, sample_lines, split_row, whole_line
from .spans import Problems, decode_tags

_KLUE_WIDTH, _CONLLU_WIDTH = 6, 10
_INDEX = re.compile(r"\d+([-.]\d+)?")
_PLUS_ITEM = re.compile(r"(\+|[^+]+)(?:\+|$)")  # a form may itself be "+"
_TEXT_COMMENT = re.compile(r"# *text *=(.*)", re.IGNORECASE)
# The Sejong corpus numbers its homographs: 배__01/NNG.
_TAGGED_FORM = re.compile(r"(.+?)(?:__\d+)?/([A-Za-z][A-Za-z_-]*)(?: *\+ *| +|$)")
_ENTITY_MARK = re.compile(r"(?:^|\|)(?i:NER?|name)=(?:O|([BIESLUM])[-_]([^|]+))(?:$|\|)")


class _Token(NamedTuple):
    form: str
    morphemes: tuple[Morpheme, ...]
    tag: str
    pos: str = ""
    space_after: bool = True
    mark: tuple[str, str] | None = None  # its place in an entity and the label; both are empty outside


@dataclass
class _Sentence:
    origin: str
    text: str = ""
    tokens: list[_Token] = field(default_factory=list)
    ranges: dict[int, tuple[int, _Token]] = field(default_factory=dict)  # of multiword tokens, by first word


def _joined(parts: Sequence[_Token | Word]) -> tuple[tuple[Morpheme, ...], str]:
    """Return the morphemes and the tag of the word that the parts make. One unknown part spoils the first."""
    morphemes = tuple(m for part in parts for m in part.morphemes) if all(p.morphemes for p in parts) else ()
    return morphemes, "+".join(part.tag for part in parts if part.tag)


def _as_written(parts: list[_Token], form: str, space_after: bool) -> list[_Token]:
    """Keep a written word's parts if they spell it, as 책 + 을 do. Else join them, as 보 + 았다."""
    if "".join(part.form for part in parts) == form:
        return [part._replace(space_after=space_after and part is parts[-1]) for part in parts]
    morphemes, tag = _joined(parts)
    return [parts[0]._replace(form=form, morphemes=morphemes, tag=tag, space_after=space_after)]


def _record(sentence: _Sentence, problems: Problems, marks_entities: bool = False) -> Record:
    tokens, text = sentence.tokens, sentence.text
    for first, (last, whole) in reversed(sentence.ranges.items()):
        if parts := tokens[first - 1 : last]:
            tokens[first - 1 : last] = _as_written(parts, whole.form, whole.space_after)
    if text and not align([token.form for token in tokens], text):  # the rows may be restored morphemes
        ends = [0, *(i for i, token in enumerate(tokens, 1) if token.space_after or i == len(tokens))]
        if len(ends) - 1 == len(text.split()):
            groups = zip(ends, ends[1:], text.split(), strict=False)
            tokens = [t for start, end, form in groups for t in _as_written(tokens[start:end], form, True)]
    forms = [token.form for token in tokens]
    if (starts := align(forms, text)) is None:
        text, starts = join(forms, [False, *(token.space_after for token in tokens[:-1])])
    words = [
        Word(at, at + len(t.form), t.morphemes, t.tag, t.pos) for at, t in zip(starts, tokens, strict=True)
    ]
    record = Record(text, words=words, origin=sentence.origin)
    if sentence.text and text != sentence.text:
        problems.add(record, f"the words spell {text[:60]!r}, and not the comment's {sentence.text[:60]!r}")
    if marks_entities:
        tags = [
            (i, *words[i][:2], *token.mark) for i, token in enumerate(tokens) if token.mark and token.mark[0]
        ]
        decode_tags(record, tags, problems)
    return record


def _known(value: str) -> str:
    return "" if value == "_" else value


def _treebank_token(fields: list[str]) -> _Token:
    form, lemma = fields[1:3]
    if len(fields) == _KLUE_WIDTH:
        forms, tag, pos, misc = lemma.split(), _known(fields[3]), "", {}
    else:
        misc = dict(item.partition("=")[::2] for item in fields[9].split("|"))
        forms = _PLUS_ITEM.findall(misc.get("OrigLemma", lemma))
        tag, pos = _known(fields[4]), _known(fields[3])
    tags = [part for part in tag.split("+") if part]
    paired = len(forms) == len(tags) and (forms != ["_"] or form == "_")
    morphemes = tuple(zip(forms, tags, strict=True)) if paired else ()
    mark = (found[1] or "", found[2] or "") if (found := _ENTITY_MARK.search(fields[-1])) else None
    return _Token(form, morphemes, tag, pos, misc.get("SpaceAfter", "").lower() != "no", mark)


def is_treebank_row(fields: list[str]) -> bool:
    return (
        len(fields) in (_KLUE_WIDTH, _CONLLU_WIDTH)
        and bool(_INDEX.fullmatch(fields[0]))
        and bool(re.fullmatch(r"[\d.]+|_", fields[-2 if len(fields) == _KLUE_WIDTH else -4]))
    )


def read_treebank(text: str, name: str, problems: Problems) -> list[Record]:
    """Read CoNLL-U or KLUE-DP. Word numbers tell the sentences apart, so stray empty rows do no harm."""
    separator = best_separator(sample_lines(text), is_treebank_row)[1]
    sentences: list[_Sentence] = []
    comment = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("#", '"#')):
            match = _TEXT_COMMENT.match(whole_line(line, separator))
            comment = match[1].strip() if match else comment
            continue
        fields = split_row(line, separator)
        if not fields or not (sentences or _INDEX.fullmatch(fields[0])):
            continue
        if not is_treebank_row(fields) or not fields[1]:
            raise InputError(
                f"{name}:{number}: expected a numbered word in {_KLUE_WIDTH} columns (KLUE-DP) or "
                f"{_CONLLU_WIDTH} (CoNLL-U), but found {len(fields)} in {line[:60]!r}"
            )
        first, _, last = fields[0].removesuffix(".0").partition("-")
        if not first.isdigit():  # an empty node
            continue
        if int(first) == 1 and (not sentences or sentences[-1].tokens):
            sentences.append(_Sentence(f"{name}:{number}", comment))
            comment = ""
        expected = len(sentences[-1].tokens) + 1 if sentences else 1
        if int(first) != expected:
            raise InputError(f"{name}:{number}: word {fields[0]} stands where word {expected} is expected")
        if last:
            sentences[-1].ranges[expected] = int(last), _treebank_token(fields)
        else:
            sentences[-1].tokens.append(_treebank_token(fields))
    marks_entities = any(token.mark for sentence in sentences for token in sentence.tokens)
    return [_record(sentence, problems, marks_entities) for sentence in sentences if sentence.tokens]


def _analysis(fields: list[str]) -> tuple[str, tuple[Morpheme, ...]] | None:
    """Read a row's word and its morphemes. A column before the word, such as Sejong's ids, is ignored."""
    at = next((i for i in (1, 2) if i < len(fields) and _TAGGED_FORM.match(fields[i])), None)
    if at is None or not fields[at - 1]:
        return None
    analysis = " ".join(fields[at:])
    if len(analysis) > 2000 or _TAGGED_FORM.sub("", analysis):
        return None
    return fields[at - 1], tuple(_TAGGED_FORM.findall(analysis))


def is_analysed_row(fields: list[str]) -> bool:
    return _analysis(fields) is not None


def read_morphemes(text: str, name: str, problems: Problems) -> list[Record]:
    separator = best_separator(sample_lines(text), is_analysed_row)[1]
    sentences: list[_Sentence] = []
    ended = True
    for number, line in enumerate(text.split("\n"), 1):
        fields = split_row(line, separator)
        if not line.startswith("## ") and (analysis := _analysis(fields)):
            if ended:
                sentences.append(_Sentence(f"{name}:{number}"))
            word, morphemes = analysis
            sentences[-1].tokens.append(_Token(word, morphemes, "+".join(tag for _, tag in morphemes)))
            ended = False
        elif (
            not fields or fields[0].startswith("#") or SGML_LINE.match(line) or not (sentences or "/" in line)
        ):
            ended = True
        else:
            raise InputError(f"{name}:{number}: expected a word and form/TAG + form/TAG, not {line[:60]!r}")
    if len(sentences) > 20 and all(len(sentence.tokens) == 1 for sentence in sentences):
        raise InputError(f"{name}: an empty line follows every word; keep only those that end a sentence")
    return [_record(sentence, problems) for sentence in sentences]


def _spaced_words(record: Record) -> list[Word]:
    """Join the record's words wherever no space parts them."""
    groups: list[list[Word]] = []
    for word in record.words or ():
        if groups and groups[-1][-1].end == word.start:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Word(group[0].start, group[-1].end, *_joined(group)) for group in groups]


def _tag(word: Word) -> str:
    return "+".join(tag for _, tag in word.morphemes) or word.tag or "_"


class ConlluWord(NamedTuple):
    """What one row of CoNLL-U says. An empty value is unknown."""

    start: int
    end: int
    morphemes: Sequence[Morpheme]
    tag: str
    pos: str
    lemma: str = ""  # by default the morphemes' forms
    head: str = ""
    relation: str = ""


def conllu_sentence(name: str, text: str, words: Sequence[ConlluWord], entities: Iterable[Entity]) -> str:
    """Write one sentence of a text as a block. Each of the entities begins and ends where a word does."""
    ends = [word.end for word in words]
    marks: dict[int, str] = {}
    for start, end, label in entities:
        first, last = bisect_right(ends, start), bisect_right(ends, end)
        marks |= {i: f"NER={'I' if i > first else 'B'}-{label}" for i in range(first, last)}
    rows = [f"# sent_id = {name}", f"# text = {one_line(text[words[0].start : ends[-1]])}"]
    for i, word in enumerate(words):
        forms, misc = "+".join(form for form, _ in word.morphemes), [marks[i]] if i in marks else []
        if forms and word.lemma not in ("", forms) and "|" not in forms:
            misc.append(f"OrigLemma={forms}")
        if text[word.end : word.end + 1].strip():
            misc.append("SpaceAfter=No")
        fields = [str(i + 1), text[word.start : word.end], word.lemma or forms, word.pos, word.tag]
        fields += ["", word.head, word.relation, "", "|".join(misc)]
        rows.append("\t".join([" ".join(field.split()) or "_" for field in fields]))
    return "\n".join(rows) + "\n\n"


def fits_words(record: Record) -> bool:
    """Tell whether the record's entities are all known, and can be marked on its words."""
    starts, ends = ({word[side] for word in record.words or ()} for side in (0, 1))
    return (
        record.entities is not None
        and record.complete_labels is None
        and all(start in starts and end in ends and "|" not in label for start, end, label in record.entities)
    )


def write_conllu(records: Sequence[Record]) -> Iterator[str]:
    """Write the words, and the entities if all of them fit: a file with some would read as wrong gold."""
    with_entities = all(map(fits_words, records))
    for number, record in enumerate(records, 1):
        words = [ConlluWord(*word[:3], _tag(word), word.pos) for word in record.words or ()]
        yield conllu_sentence(str(number), record.text, words, (with_entities and record.entities) or ())


def write_klue_dp(records: Iterable[Record]) -> Iterator[str]:
    for number, record in enumerate(records):
        text = one_line(record.text)
        yield f"## {number:05d}\t{text}\n"
        for i, word in enumerate(_spaced_words(record), 1):
            forms = " ".join(form for form, _ in word.morphemes) or "_"
            yield f"{i}\t{text[word.start : word.end]}\t{forms}\t{_tag(word)}\t_\t_\n"
        yield "\n"


def write_morphemes(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        for word in _spaced_words(record):
            surface = one_line(record.text[word.start : word.end])
            # NA is Sejong's tag for a word that has no analysis.
            analysis = " + ".join(f"{form}/{tag}" for form, tag in word.morphemes or ((surface, "NA"),))
            yield f"{surface}\t{analysis}\n"
        yield "\n"
