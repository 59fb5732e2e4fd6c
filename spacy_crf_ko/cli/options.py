"""The options and messages that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..formats.files import READERS
from ..formats.tables.sources import InputFormat
from ..formats.terminal import printable

Data = Annotated[list[Path], typer.Argument(help="Corpus files or folders, in any known format.")]
Text = Annotated[str | None, typer.Argument(help="A text.", show_default="standard input")]
Inputs = Annotated[
    list[Path] | None,
    typer.Option("--input", "-i", help="A text, JSONL, CSV, Parquet or xlsx file, or a folder. Repeatable."),
]
InputKind = Annotated[
    InputFormat | None,
    typer.Option("--input-format", case_sensitive=False, show_default="by its name, or text"),
]
Column = Annotated[str, typer.Option("--column", help="The column or key that holds the text.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="standard output")
]
Words = Annotated[list[Path] | None, typer.Option("--words", help="A user dictionary. Repeatable.")]
ModelName = Annotated[
    str | None,
    typer.Option("--model", help="A pipeline's folder or package.", show_default="the bundled one"),
]
SkipInvalid = Annotated[
    bool,
    typer.Option("--skip-invalid", help="Report faulty records and leave them out, instead of stopping."),
]
CorpusFormat = Annotated[
    str | None,
    typer.Option("--from", "--input-format", help=f"{', '.join(READERS)}.", show_default="by the content"),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", help="The input's encoding.", show_default="UTF-8, UTF-16 or CP949"),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=0, help="Processes; 0 is one a core.", show_default="1")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


def job_count(jobs: int | None) -> int:
    """Return the number of processes that `--jobs` asks for."""
    from ..processes import process_count

    return process_count(-1 if jobs == 0 else jobs)


def say(message: str, err: bool = False) -> None:
    """Print a report for people. Control codes from the user's data are spelled out."""
    typer.echo("\n".join(map(printable, message.split("\n"))), err=err)


def note(message: str) -> None:
    say(message, err=True)


def on_invalid(skip_invalid: bool) -> Callable[[str], None] | None:
    return (lambda message: note(f"Left out: {message}")) if skip_invalid else None


def entity_recognizers(nlp: Any) -> list[Any]:
    """List the `crf_ner` components that set entities. The last holds any labels that a user added."""
    found = [pipe for name, pipe in nlp.pipeline if nlp.get_pipe_meta(name).factory == "crf_ner"]
    if not (found := [pipe for pipe in found if not hasattr(pipe, "spans_key")]):
        raise InputError(f"This needs a crf_ner, and the pipeline has {nlp.pipe_names}.")
    return found
