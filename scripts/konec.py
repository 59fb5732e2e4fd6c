"""konec, the corpus of KLUE-NER's sentences with the national standard's kinds."""

import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from thing_pools import listed_things

from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.formats.columns import read_columns
from spacy_crf_ko.formats.spans import Problems
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser

FORMS = "konec-forms.txt"
KEEP_UNKNOWN = "?"
COMMON = 11  # a form that is unknown so often, and that FORMS does not list, is an ordinary word


def read_konec(data: Path, split: str) -> list[Record]:
    """The "train" or "dev" file, packed or not."""
    path = next((data / "konec").glob(f"{split}.tsv*"))
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    problems = Problems()
    return problems.settle(read_columns(content.decode(), str(path), problems))


def standard_examples(data: Path) -> Iterator[tuple[str, str]]:
    """(kind, example) from the corpus's table of tags."""
    for line in (data / "konec/tagset.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        kind, *_, examples = line.split("\t")
        for example in examples.replace("/", ", ").split(", "):
            if example and not example.endswith((" 등", "명칭")) and not set(example) & set("(~:@"):
                yield kind, example


def _unknown(record: Record) -> list[tuple[int, int]]:
    if record.complete_labels is None:
        return []
    known = sorted([*record.outside, *(entity[:2] for entity in record.entities or ())])
    edges = [0, *chain.from_iterable(known), len(record.text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _morphemes(text: str) -> dict[int, tuple[int, str]]:
    """By where each of MeCab's morphemes starts: where it ends, and its tag."""
    found, end = {}, 0
    for line in parser(DEFAULT_BINDING)(text).split("\n")[:-2]:
        form, _, features = line.partition("\t")
        if (start := text.find(form, end)) >= 0:
            end = start + len(form)
            found[start] = end, features.partition(",")[0]
    return found


def _is_word(morphemes: dict[int, tuple[int, str]], start: int, end: int) -> bool | None:
    """Whether a stretch is a noun of its own. None if it is part of a compound, which may count or not."""
    position, tag = start, ""
    while position < end and (step := morphemes.get(position) or morphemes.get(position + 1)):
        position, tag = step
    following = morphemes.get(end, (0, ""))[1]
    if end - start > 2 and start in morphemes and position == end:
        return True
    is_derived = following.startswith(("XSV", "XSA") if end - start > 1 else "XS")  # 대표하다, 손님
    if start not in morphemes or position != end or tag[0] not in "NS" or is_derived:
        return None if end - start > 2 else False
    return None if following.startswith("NN") or tag.startswith("NNB") else True


def settled(records: Sequence[Record]) -> Iterator[Record]:
    """The records with fewer unknown stretches: listed forms get their kinds, and common ones none."""
    kinds = {form: kind for kind, forms in listed_things(FORMS).items() for form in forms}
    counts = Counter(record.text[start:end] for record in records for start, end in _unknown(record))
    for record in records:
        entities, outside, is_complete = list(record.entities or ()), list(record.outside), True
        stretches = _unknown(record)
        morphemes = _morphemes(record.text) if stretches else {}
        for start, end in stretches:
            form = record.text[start:end]
            is_word = _is_word(morphemes, start, end)
            if is_word and kinds.get(form, KEEP_UNKNOWN) != KEEP_UNKNOWN:
                entities.append(Entity(start, end, kinds[form]))
            elif is_word is False or (form not in kinds and counts[form] >= COMMON):
                outside.append((start, end))
            else:
                is_complete = False
        if is_complete:
            yield Record(record.text, sorted(entities))
        else:
            yield replace(record, entities=sorted(entities), outside=tuple(sorted(outside)))
