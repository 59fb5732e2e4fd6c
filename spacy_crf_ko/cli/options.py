"""The options, messages and checks that several commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import chain
from pathlib import Path
from stat import S_ISREG
from typing import Annotated, Any, BinaryIO, TextIO

import typer

from ..errors import InputError
from ..formats.atomic import atomic_path
from ..formats.files import READERS, corpus_files
from ..formats.terminal import printable
from ..formats.text import STANDARD_INPUT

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


def refuse_overwriting(output: Path | None, inputs: Iterable[Path], model: str | None = None) -> None:
    """Stop if the output is an input, a corpus file in an input folder, or a folder that holds an input.

    An output of None is standard output. A shell may have pointed that, or standard input, at a file.
    """
    if (written := _status(output or sys.stdout)) is None:
        return
    for path in (*chain.from_iterable(map(corpus_files, inputs)), *_pipeline_files(model)):
        read = _status(sys.stdin if path == STANDARD_INPUT else path)
        is_same = read and S_ISREG(read.st_mode) and os.path.samestat(read, written)
        if is_same or (output and output.is_dir() and path.resolve().is_relative_to(output.resolve())):
            where = output or "standard output"
            raise InputError(f"{where}: writing there would replace the input {path}; name another output.")


def _status(file: Path | TextIO) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(file if isinstance(file, Path) else file.fileno())
    return None


def _pipeline_files(model: str | None) -> list[Path]:
    return [Path(model, "meta.json"), Path(model, "config.cfg"), *Path(model).glob("*/*")] if model else []


def entity_recognizers(nlp: Any) -> list[Any]:
    """List the `crf_ner` components that set entities. The last holds any labels that a user added."""
    found = [pipe for name, pipe in nlp.pipeline if nlp.get_pipe_meta(name).factory == "crf_ner"]
    if not (found := [pipe for pipe in found if not hasattr(pipe, "spans_key")]):
        raise InputError(
            f"This needs a crf_ner, and the pipeline has {', '.join(nlp.pipe_names) or 'nothing'}."
        )
    return found


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    """Open the file, which appears only when it is whole, or for None standard output."""
    if output is not None:
        with atomic_path(output) as staged, open(staged, "wb") as file:
            yield file
        return
    try:
        stream = sys.stdout.buffer
        with redirect_stdout(sys.stderr):  # what Ray or a component prints is not output
            yield stream
        stream.flush()
    except BrokenPipeError:
        drop_standard_output()
        raise typer.Exit(_PIPE_CLOSED) from None


def drop_standard_output() -> None:
    """Python flushes standard output again as it exits, and would report the same failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
