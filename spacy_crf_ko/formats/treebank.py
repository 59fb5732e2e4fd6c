"""Words with their morphemes: CoNLL-U, KLUE-DP and `word<TAB>form/TAG + form/TAG` lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.records import Morpheme, Record, Word
from spacy_crf_ko.formats.rows import align, best_separator, join, one_line, sample_lines, split_row
from spacy_crf_ko.formats.spans import Problems

_KLUE_WIDTH, _CONLLU_WIDTH = 6, 10
_INDEX = re.compile(r"\d+([-.]\d+)?")
_PLUS_ITEM = re.compile(r"(\+|[^+]+)(?:\+|$)")  # a form may itself be "+"
_TEXT_COMMENT = re.compile(r"# *text *=(.*)", re.IGNORECASE)
# The Sejong corpus numbers its homographs: 배__01/NNG.
_TAGGED_FORM = re.compile(r"(.+?)(?:__\d+)?/([A-Za-z][A-Za-z_-]*)(?: *\+ *| +|$)")


class _Token(NamedTuple):
    form: str
    morphemes: tuple[Morpheme, ...]
    tag: str
    pos: str = ""
    space_after: bool = True


def _record(tokens: list[_Token], origin: str, text: str = "") -> Record:
    forms = [token.form for token in tokens]
    starts = align(forms, text)
    if starts is None:
        text, starts = join(forms, [False, *(token.space_after for token in tokens[:-1])])
    words = [
        Word(at, at + len(t.form), t.morphemes, t.tag, t.pos) for at, t in zip(starts, tokens, strict=True)
    ]
    return Record(text, words=words, origin=origin)


def _known(value: str) -> str:
    return "" if value == "_" else value


def _treebank_token(fields: list[str]) -> _Token:
    form, lemma = fields[1:3]
    if len(fields) == _KLUE_WIDTH:
        forms, tag, pos, misc = lemma.split(), _known(fields[3]), "", {}
    else:
        misc = dict(item.partition("=")[::2] for item in fields[9].split("|"))
        forms, tag, pos = (
            _PLUS_ITEM.findall(misc.get("OrigLemma", lemma)),
            _known(fields[4]),
            _known(fields[3]),
        )
    tags = [part for part in tag.split("+") if part]
    paired = len(forms) == len(tags) and (forms != ["_"] or form == "_")
    morphemes = tuple(zip(forms, tags, strict=True)) if paired else ()
    return _Token(form, morphemes, tag, pos, misc.get("SpaceAfter", "").lower() != "no")


def is_treebank_row(fields: list[str]) -> bool:
    return (
        len(fields) in (_KLUE_WIDTH, _CONLLU_WIDTH)
        and bool(_INDEX.fullmatch(fields[0]))
        and bool(re.fullmatch(r"[\d.]+|_", fields[-2 if len(fields) == _KLUE_WIDTH else -4]))
    )


def read_treebank(text: str, name: str, problems: Problems) -> list[Record]:
    """Sentences are told apart by their word numbers, so stray empty rows do no harm."""
    separator = best_separator(sample_lines(text), is_treebank_row)[1]
    sentences: list[tuple[list[_Token], str, str]] = []
    comment = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("#", '"#')):
            comment = match[1].strip() if (match := _TEXT_COMMENT.match(line)) else comment
            continue
        fields = split_row(line, separator)
        if not fields or not (sentences or _INDEX.fullmatch(fields[0])):
            continue
        if not is_treebank_row(fields) or not fields[1]:
            raise InputError(
                f"{name}:{number}: expected a numbered word in {_KLUE_WIDTH} columns (KLUE-DP) or "
                f"{_CONLLU_WIDTH} (CoNLL-U), but found {len(fields)} in {line[:60]!r}"
            )
        fields[0] = fields[0].removesuffix(".0")
        if not fields[0].isdigit():  # a multiword token or an empty node
            continue
        if int(fields[0]) == 1:
            sentences.append(([], f"{name}:{number}", comment))
            comment = ""
        expected = len(sentences[-1][0]) + 1 if sentences else 1
        if int(fields[0]) != expected:
            raise InputError(f"{name}:{number}: word {fields[0]} stands where word {expected} is expected")
        sentences[-1][0].append(_treebank_token(fields))
    return [_record(*sentence) for sentence in sentences]


def _analysis(fields: list[str]) -> tuple[str, tuple[Morpheme, ...]] | None:
    """The word and its morphemes. A column before the word, such as Sejong's ids, is ignored."""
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
    sentences: list[tuple[list[_Token], str]] = []
    ended = True
    for number, line in enumerate(text.split("\n"), 1):
        fields = split_row(line, separator)
        if not line.startswith("## ") and (analysis := _analysis(fields)):
            if ended:
                sentences.append(([], f"{name}:{number}"))
            word, morphemes = analysis
            sentences[-1][0].append(_Token(word, morphemes, "+".join(tag for _, tag in morphemes)))
            ended = False
        elif not fields or re.fullmatch(r"#.*|</?\w+>", fields[0]) or not (sentences or "/" in line):
            ended = True
        else:
            raise InputError(f"{name}:{number}: expected a word and form/TAG + form/TAG, not {line[:60]!r}")
    if len(sentences) > 20 and all(len(tokens) == 1 for tokens, _ in sentences):
        raise InputError(f"{name}: an empty line follows every word; keep only those that end a sentence")
    return [_record(*sentence) for sentence in sentences]


def _spaced_words(record: Record) -> list[Word]:
    """The record's words, joined wherever no space parts them."""
    groups: list[list[Word]] = []
    for word in record.words or ():
        if groups and groups[-1][-1].end == word.start:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [
        Word(
            group[0].start,
            group[-1].end,
            tuple(m for word in group for m in word.morphemes) if all(w.morphemes for w in group) else (),
            "+".join(word.tag for word in group if word.tag),
        )
        for group in groups
    ]


def _tag(word: Word) -> str:
    return "+".join(tag for _, tag in word.morphemes) or word.tag or "_"


def write_conllu(records: Iterable[Record]) -> Iterator[str]:
    for number, record in enumerate(records, 1):
        text = one_line(record.text)
        yield f"# sent_id = {number}\n# text = {text.strip()}\n"
        for i, word in enumerate(record.words or (), 1):
            lemma = "+".join(form for form, _ in word.morphemes) or "_"
            misc = "SpaceAfter=No" if text[word.end : word.end + 1].strip() else "_"
            form = text[word.start : word.end]
            yield f"{i}\t{form}\t{lemma}\t{word.pos or '_'}\t{_tag(word)}\t_\t_\t_\t_\t{misc}\n"
        yield "\n"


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
