"""The `spacy-crf-ko` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import signal
import sys

import typer

from ..errors import InputError
from .analyze import analyze
from .combine import combine
from .convert import convert
from .evaluate import evaluate
from .find_words import find_words
from .finish import finish
from .inspect import inspect
from .options import note
from .pick import pick
from .redact import redact
from .space import space
from .streams import drop_standard_output
from .train import train
from .warm import warm

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Korean morphology, named entities and word spacing."""


app.command()(redact)
app.command()(analyze)
app.command()(space)
app.command()(find_words)
app.command()(convert)
app.command()(train)
app.command()(evaluate)
app.command()(inspect)
app.command()(pick)
app.command()(finish)
app.command()(combine)
app.command()(warm)


def main() -> None:
    gc.set_threshold(200_000)  # by default it searches spaCy and Torch for garbage again and again
    # A report that is redirected on Korean Windows is in CP949, which lacks emoji and much else.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Exiting removes any partial output and ends the workers.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="spacy-crf-ko")
    except (InputError, OSError) as error:  # the second is a full disk, for example
        note(f"Error: {error}")
        drop_standard_output()
        sys.exit(1)
    finally:
        gc.freeze()  # and once more at exit
