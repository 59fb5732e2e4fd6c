"""`spacy-crf-ko space`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files, single_text
from ..formats.text import STANDARD_INPUT
from .options import ModelName, destination


def space(
    text: Annotated[str | None, typer.Argument(help="A text.", show_default="standard input")] = None,
    file: Annotated[Path | None, typer.Option("--input", "-i", help="A text file.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="standard output")
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Remove wrong spaces too, instead of trusting those typed.")
    ] = False,
    model: ModelName = None,
) -> None:
    """Put spaces between Korean words: lines in, lines out."""
    if text is not None and file is not None:
        raise InputError("Give a TEXT or --input, not both.")
    source = Source(find_files([file or STANDARD_INPUT]), InputFormat.TEXT)
    spacer = _spacer(model)
    with destination(output) as written:
        for batch in source.batches() if text is None else [single_text(text)]:
            for line, cause in batch.faults:
                raise InputError(f"{batch.name}:{line}: {cause}")
            lines = spacer.space(batch.texts, trust_spaces=not afresh)
            written.write("".join(line + "\n" for line in lines).encode())
            written.flush()


def _spacer(model: str | None) -> Any:
    from ..bundled import open_pipeline

    nlp = open_pipeline(model, exclude=["crf_morph", "crf_ner", "crf_identifiers"])
    for name, component in nlp.components:
        if nlp.get_pipe_meta(name).factory == "crf_spacer":
            return component
    raise InputError(f"{model or 'The bundled pipeline'} has no crf_spacer.")
