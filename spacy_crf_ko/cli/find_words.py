"""`spacy-crf-ko find-words`"""

import csv
import io
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files
from .options import Encoding, ModelName, destination, note, refuse_overwriting


def find_words(
    inputs: Annotated[
        list[Path], typer.Argument(help="Text, JSONL, CSV, Parquet or xlsx files, or folders.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="standard output")
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="How often a word must occur.")] = 5,
    words: Annotated[
        list[Path] | None, typer.Option(help="A user dictionary to leave out. Repeatable.")
    ] = None,
    model: ModelName = None,
    column: Annotated[str, typer.Option(help="The column or key that holds the text.")] = "text",
    encoding: Encoding = None,
) -> None:
    """List the words of a corpus that the model doesn't know, as a user dictionary."""
    from ..bundled import open_pipeline
    from ..pipeline.morph import CrfMorphologizer
    from ..search import new_words

    source = Source(find_files(inputs), None, column, encoding)
    refuse_overwriting(output, [*source.paths, *(words or ())], model)
    if output and source.format_of(output) not in (InputFormat.TEXT, InputFormat.CSV):
        raise InputError(f"{output}: a user dictionary is plain text; give it a name that ends in .tsv.")
    nlp = open_pipeline(model)
    morph = next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, CrfMorphologizer)), None)
    if morph is None:
        raise InputError(f"{model} has no crf_morph.")
    for path in words or ():
        morph.add_words(path)
    texts = []
    for batch in source.batches():
        for line, cause in batch.faults:
            raise InputError(f"{batch.name}:{line}: {cause}")
        texts += batch.texts

    found, table = new_words.find_words(nlp, texts, min_count), io.StringIO()
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows([new_words.NewWord._fields, *found])
    with destination(output) as file:
        file.write(table.getvalue().encode())
    note(f"Found {len(found):,} words in {len(texts):,} texts.")
