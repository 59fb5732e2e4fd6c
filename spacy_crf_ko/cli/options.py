"""What the commands that read corpora share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from ..errors import InputError
from ..formats.atomic import atomic_path

_PIPE_CLOSED = 141  # the status that a shell gives a process which SIGPIPE ended

Data = Annotated[list[Path], typer.Argument(help="Corpus files or folders, in any known format.")]
ModelName = Annotated[
    str | None,
    typer.Option("--model", help="A pipeline's folder or package.", show_default="the bundled one"),
]
SkipInvalid = Annotated[
    bool,
    typer.Option("--skip-invalid", help="Report faulty records and leave them out, instead of stopping."),
]


def note(message: str) -> None:
    typer.echo(message, err=True)


def on_invalid(skip_invalid: bool) -> Callable[[str], None] | None:
    return (lambda message: note(f"Left out: {message}")) if skip_invalid else None


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if path.resolve().is_relative_to(output.resolve()):
            raise InputError(f"{output}: writing there would replace the input {path}; name another output.")


def entity_recognizer(nlp: Any) -> Any:
    for name, component in nlp.pipeline:
        if nlp.get_pipe_meta(name).factory == "crf_ner":
            return component
    raise InputError(f"This needs a crf_ner, and the pipeline has {', '.join(nlp.pipe_names) or 'nothing'}.")


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    if output is not None:
        with atomic_path(output) as staged, open(staged, "wb") as file:
            yield file
        return
    try:
        stream = sys.stdout.buffer
        with redirect_stdout(sys.stderr):  # what Ray or a component prints is not output
            yield stream
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(_PIPE_CLOSED) from None
        raise InputError(f"standard output: not written ({error.strerror})") from None
