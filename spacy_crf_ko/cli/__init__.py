"""The `spacy-crf-ko` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import sys

import typer

from ..errors import InputError
from .analyze import analyze
from .combine import combine
from .convert import convert
from .evaluate import evaluate
from .finish import finish
from .inspect import inspect
from .pick import pick
from .redact import redact
from .space import space
from .train import train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Korean morphology, named entities and word spacing."""


app.command()(redact)
app.command()(analyze)
app.command()(space)
app.command()(convert)
app.command()(train)
app.command()(evaluate)
app.command()(inspect)
app.command()(pick)
app.command()(finish)
app.command()(combine)


def main() -> None:
    gc.set_threshold(200_000)  # by default it searches spaCy and Torch for garbage again and again
    try:
        app(prog_name="spacy-crf-ko")
    except InputError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # and once more at exit
