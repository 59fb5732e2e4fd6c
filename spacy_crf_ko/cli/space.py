"""`spacy-crf-ko space`"""

from typing import Annotated

import typer

from ..formats.tables.batches import Batch, find_column
from ..formats.tables.sources import InputFormat, Source, single_text, write_batches
from .options import Column, Encoding, InputKind, Inputs, ModelName, Output, Text, Words
from .streams import destination, input_files, kept_format, refuse_overwriting


def space(
    text: Text = None,
    inputs: Inputs = None,
    output: Output = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Remove wrong spaces too, instead of trusting those typed.")
    ] = False,
    words: Words = None,
    model: ModelName = None,
    input_format: InputKind = None,
    column: Column = "text",
    encoding: Encoding = None,
) -> None:
    """Put spaces between Korean words, in each line of a text or in one column of a table."""
    from ..bundled import component_of, open_pipeline

    source = Source(input_files(text, inputs), input_format, column, encoding)
    kind = InputFormat.TEXT if text is not None else kept_format(source, output)
    # A text may be replaced, as only its spaces change, but not appended to, which would never end.
    may_replace = output and kind == InputFormat.TEXT and len(source.paths) == 1
    refuse_overwriting(output, [*(words or ()), *(() if may_replace else source.paths)], model)
    # crf_morph holds the user dictionary, which is empty in the bundled pipeline.
    unused = ["crf_ner", "crf_identifiers", *([] if model or words else ["crf_morph"])]
    spacer = component_of(open_pipeline(model, words or (), exclude=unused), "crf_spacer")

    def spaced(batch: Batch) -> Batch:
        rows = zip(batch.records(), spacer.space(batch.texts, trust_spaces=not afresh), strict=True)
        batch.rows = [row | {str(find_column(row, str(batch.column))): line} for row, line in rows]
        return batch

    with destination(output) as file:
        write_batches(
            map(spaced, source.sound_batches() if text is None else [single_text(text)]), file, kind
        )
