"""Records from any number of files and folders, DocBin included, and back to one file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import InputError
from ..formats import Record, Word, read_records
from ..formats.atomic import atomic_path
from ..formats.files import corpus_files
from ..formats.spans import Problems
from ..pipeline.morph_gold import gold_words
from ..pipeline.ner import entity_record
from ..pipeline.user_data import COMPLETE_LABELS, GOLD_WORDS
from .examples import record_doc
from .mixing import Stream


def read_corpus(
    paths: Iterable[Path],
    on_invalid: Callable[[str], None] | None = None,
    format_name: str | None = None,
    encoding: str | None = None,
) -> list[Record]:
    """Read files in any format. A folder stands for the corpus files in it and below it."""
    records = []
    for path in paths:
        for file in corpus_files(path):
            if file.suffix.lower() == ".spacy":
                records += Problems().settle(_read_docbin(file), on_invalid)
            else:
                records += read_records(file, on_invalid, format_name=format_name, encoding=encoding)
    return records


def stream_corpus(folder: Path) -> Stream:
    """A folder's records, with only one of its files in memory at a time."""

    def read() -> Iterator[Record]:
        for file in corpus_files(folder):
            yield from read_corpus([file])

    return Stream(read, sum(1 for _ in read()))


def _read_docbin(path: Path) -> list[Record]:
    try:
        docs = list(DocBin(store_user_data=True).from_disk(path).get_docs(Vocab()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a DocBin, or a damaged one") from None
    return [doc_record(doc, f"{path} (text {number})") for number, doc in enumerate(docs, 1)]


def doc_record(doc: Doc, origin: str = "") -> Record:
    """What a gold Doc says, by character offsets."""
    has_entities = doc.has_annotation("ENT_IOB") or doc.user_data.get(COMPLETE_LABELS)
    record = entity_record(doc) if has_entities else Record(doc.text)
    record.origin = origin
    if GOLD_WORDS in doc.user_data or doc.has_annotation("TAG") or doc.has_annotation("POS"):
        tags = {token.idx: (token.tag_, token.pos_) for token in doc}
        record.words = [
            Word(start, end, tuple((form, tag) for form, tag in pairs), *tags.get(start, ()))
            for start, end, pairs in gold_words(doc)
        ]
    return record


def write_docbin(records: Sequence[Record], path: Path) -> None:
    vocab = Vocab()
    docs = DocBin(store_user_data=True, docs=(record_doc(vocab, record) for record in records))
    with atomic_path(path) as staged:
        docs.to_disk(staged)
