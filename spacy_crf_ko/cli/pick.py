"""`spacy-crf-ko pick`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats import write_records
from .options import CorpusFormat, Encoding, ModelName, entity_recognizers, note
from .streams import refuse_overwriting


class Tool(StrEnum):
    DOCCANO = "doccano"
    LABEL_STUDIO = "label-studio"
    PRODIGY = "prodigy"


def pick(
    data: Annotated[list[Path], typer.Argument(help="Raw text, as files or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to import into the tool.")],
    model: ModelName = None,
    count: Annotated[int, typer.Option(min=1, help="How many sentences to pick.")] = 100,
    to: Annotated[
        Tool | None, typer.Option("--to", "--format", show_default="label-studio for .json, else doccano")
    ] = None,
    exclude: Annotated[list[Path] | None, typer.Option(help="A corpus that is already annotated.")] = None,
    format_name: CorpusFormat = None,
    encoding: Encoding = None,
) -> None:
    """Pick the sentences most worth annotating next, and pre-label them."""
    from ..bundled import open_pipeline
    from ..training.corpora import read_corpus
    from ..training.picking import pick_sentences

    refuse_overwriting(output, [*data, *(exclude or ())], model)
    texts = [record.text for record in read_corpus(data, None, format_name, encoding)]
    done = read_corpus(exclude or ())
    nlp = open_pipeline(model)
    picked = pick_sentences(nlp, entity_recognizers(nlp)[-1], texts, count, done)
    if not picked:
        raise InputError("Every sentence is excluded, so there is nothing to pick.")
    tool = to or (Tool.LABEL_STUDIO if output.suffix.lower() == ".json" else Tool.DOCCANO)
    write_records(picked, output, tool)
    note(f"Wrote {len(picked):,} pre-labelled sentences to {output}, for {tool}.")
