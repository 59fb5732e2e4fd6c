"""`spacy-crf-ko convert`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats import FORMATS, read_records, write_records
from .options import CorpusFormat, Encoding, SkipInvalid, note, on_invalid
from .streams import refuse_overwriting

_DOCBIN = "docbin"
_BY_SUFFIX = {".jsonl": "jsonl", ".spacy": _DOCBIN, ".conllu": "conllu", ".conll": "conll"}
_NAMES = ", ".join([*FORMATS, _DOCBIN])


def convert(
    source: Annotated[Path, typer.Argument(help="A corpus file or folder, in any known format.")],
    output: Annotated[Path, typer.Argument(help="The file to write.")],
    to: Annotated[
        str | None,
        typer.Option(
            "--to", "--format", help=f"{_NAMES}. Not needed for {', '.join(_BY_SUFFIX)} and .tsv (KLUE)."
        ),
    ] = None,
    skip_invalid: SkipInvalid = False,
    format_name: CorpusFormat = None,
    encoding: Encoding = None,
) -> None:
    """Check a corpus and write it in another format."""
    target = (to or _BY_SUFFIX.get(output.suffix.lower(), "")).lower()
    if to is not None and target not in (*FORMATS, _DOCBIN):
        raise InputError(f"Unknown format {to!r}: choose from {_NAMES}.")
    refuse_overwriting(output, [source])
    if source.is_dir() or source.suffix.lower() == ".spacy":
        from ..training.corpora import read_corpus

        records = read_corpus([source], on_invalid(skip_invalid), format_name, encoding)
    else:  # without spaCy, which takes seconds to import
        records = read_records(source, on_invalid(skip_invalid), format_name=format_name, encoding=encoding)
    entities = sum(len(record.entities or ()) for record in records)
    words = sum(len(record.words or ()) for record in records)
    if not target and output.suffix.lower() != ".tsv":
        raise InputError(f"{output}: the name does not tell the format; add --to and one of {_NAMES}.")
    target = target or ("klue-dp" if words and not entities else "klue-ner")
    if target == _DOCBIN:
        from ..training.corpora import write_docbin

        write_docbin(records, output)
    else:
        for loss in write_records(records, output, target):
            note(f"Warning: {loss}.")
    note(
        f"Read {len(records):,} texts, {entities:,} entities and {words:,} words; wrote {output} as {target}."
    )
