"""`spacy-crf-ko space`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files, single_text
from ..formats.text import STANDARD_INPUT
from .options import Encoding, ModelName, destination, refuse_overwriting


def space(
    text: Annotated[str | None, typer.Argument(help="A text.", show_default="standard input")] = None,
    file: Annotated[Path | None, typer.Option("--input", "-i", help="A text file.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="standard output")
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Remove wrong spaces too, instead of trusting those typed.")
    ] = False,
    words: Annotated[list[Path] | None, typer.Option(help="A user dictionary. Repeatable.")] = None,
    model: ModelName = None,
    encoding: Encoding = None,
) -> None:
    """Put spaces between Korean words: lines in, lines out."""
    if text is not None and file is not None:
        raise InputError("Give a TEXT or --input, not both.")
    source = Source(find_files([file or STANDARD_INPUT]), InputFormat.TEXT, encoding=encoding)
    # Its own input may be replaced, as only spaces change, but not appended to, which would never end.
    refuse_overwriting(output, [*(words or ()), *(() if output else source.paths)], model)
    spacer = _spacer(model, words or [])
    with destination(output) as written:
        for batch in source.batches() if text is None else [single_text(text)]:
            for line, cause in batch.faults:
                raise InputError(f"{batch.name}:{line}: {cause}")
            lines = spacer.space(batch.texts, trust_spaces=not afresh)
            written.write("".join(line + "\n" for line in lines).encode())
            written.flush()


def _spacer(model: str | None, words: list[Path]) -> Any:
    from ..bundled import open_pipeline

    # crf_morph holds the user dictionary, which is empty in the bundled pipeline.
    unused = ["crf_ner", "crf_identifiers", *([] if model or words else ["crf_morph"])]
    nlp = open_pipeline(model, exclude=unused)
    components: dict[str, Any] = {nlp.get_pipe_meta(name).factory: part for name, part in nlp.components}
    for needed in ("crf_spacer", *["crf_morph"] * bool(words)):
        if needed not in components:
            raise InputError(f"{model or 'The bundled pipeline'} has no {needed}.")
    for path in words:
        components["crf_morph"].add_words(path)
    return components["crf_spacer"]
