"""`spacy-crf-ko redact`"""

import io
import json
import os
import sys
from pathlib import Path
from typing import Annotated, cast

import typer

from ..errors import InputError


def redact(
    text: Annotated[
        str | None, typer.Argument(help="The text. Without it or --input, standard input.")
    ] = None,
    input: Annotated[Path | None, typer.Option(help="A text file.")] = None,
    output: Annotated[
        Path | None, typer.Option(help="The file to write, in place of standard output.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(help="The types to mask, such as PS,PHONE. By default names and all identifiers."),
    ] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(
            help="A JSON file that keeps the originals, readable by you alone. An old one is extended."
        ),
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Put the originals in --mapping back.")] = False,
    threshold: Annotated[
        float | None, typer.Option(help="The least probability of a name. Lower masks more.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="A pipeline to use in place of the bundled one.")] = None,
) -> None:
    """Replace names and identifiers with numbered placeholders, line by line."""
    from ..bundled import open_pipeline
    from ..formats.atomic import atomic_file
    from ..privacy import redaction

    if restore and mapping is None:
        raise InputError("--restore needs the --mapping file that was written when masking.")
    if mapping and mapping.resolve() in [path.resolve() for path in (input, output) if path]:
        raise InputError(f"{mapping}: the mapping needs a file of its own.")
    originals = _read_mapping(mapping) if mapping and (restore or mapping.is_file()) else {}
    lines = _read_lines(text, input)
    if restore:
        lines = [redaction.restore(line, originals) for line in lines]
    else:
        lines = redaction.redact(
            lines,
            redaction.DEFAULT_LABELS if labels is None else labels.replace(",", " ").split(),
            mapping=originals,
            threshold=redaction.DEFAULT_THRESHOLD if threshold is None else threshold,
            nlp=open_pipeline(model) if model else None,
        )
        if mapping:  # first, so that no masked text is left without its originals
            _write_mapping(mapping, originals)
    if output:
        with atomic_file(output) as file:
            file.writelines(lines)
    else:
        sys.stdout.buffer.writelines(line.encode() for line in lines)


def _read_lines(text: str | None, path: Path | None) -> list[str]:
    """With their own line ends."""
    from ..formats.text import open_text

    if text is not None and path is not None:
        raise InputError("Give a text or --input, not both.")
    if text is not None:
        return [text + "\n"]
    if path is not None:
        with open_text(path) as file:
            cast(io.TextIOWrapper, file).reconfigure(newline="")
            return list(file)
    try:
        return list(io.StringIO(sys.stdin.buffer.read().decode("utf-8-sig"), newline=""))
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8. --input also reads CP949 and UTF-16.") from None


def _read_mapping(path: Path) -> dict[str, str]:
    from ..formats.text import read_text

    try:
        originals = json.loads(read_text(path) or "{}")
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not a mapping that `redact` wrote ({error.msg})") from None
    if not isinstance(originals, dict) or not all(
        key.startswith("[") and isinstance(original, str) for key, original in originals.items()
    ):
        raise InputError(f"{path}: not a mapping that `redact` wrote, of placeholders to text")
    return originals


def _write_mapping(path: Path, originals: dict[str, str]) -> None:
    from ..formats.atomic import atomic_path

    with atomic_path(path) as staged:
        if path.is_file():
            path.chmod(0o600)  # the new file takes the old one's mode
        with open(
            staged, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            json.dump(originals, file, ensure_ascii=False, indent=1)
