"""`spacy-crf-ko find-words`"""

import csv
import io
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files
from .options import Column, Encoding, ModelName, Output, Words, note
from .streams import destination, refuse_overwriting


def find_words(
    inputs: Annotated[
        list[Path], typer.Argument(help="Text, JSONL, CSV, Parquet or xlsx files, or folders.")
    ],
    output: Output = None,
    min_count: Annotated[int, typer.Option(min=1, help="How often a word must occur.")] = 5,
    words: Words = None,
    model: ModelName = None,
    column: Column = "text",
    encoding: Encoding = None,
) -> None:
    """List the words of a corpus that the model doesn't know, as a user dictionary."""
    from ..bundled import component_of, open_pipeline
    from ..search import new_words

    source = Source(find_files(inputs), None, column, encoding)
    refuse_overwriting(output, [*source.paths, *(words or ())], model)
    if output and source.format_of(output) not in (InputFormat.TEXT, InputFormat.CSV):
        raise InputError(f"{output}: a user dictionary is plain text; give it a name that ends in .tsv.")
    nlp = open_pipeline(model, words or ())
    component_of(nlp, "crf_morph")
    texts = [text for batch in source.sound_batches() for text in batch.texts]
    found, table = new_words.find_words(nlp, texts, min_count), io.StringIO()
    is_csv = output and output.suffix.lower() == ".csv"  # for Excel, which garbles Hangul without a BOM
    writer = csv.writer(table, delimiter="," if is_csv else "\t", lineterminator="\n")
    writer.writerows([new_words.NewWord._fields, *found])
    with destination(output) as file:
        file.write(table.getvalue().encode("utf_8_sig" if is_csv else "utf_8"))
    note(f"Found {len(found):,} words in {len(texts):,} texts.")
