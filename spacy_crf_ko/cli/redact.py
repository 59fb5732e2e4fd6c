"""`spacy-crf-ko redact`"""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, single_text, write_batches
from ..formats.text import read_text
from .options import Encoding, InputKind, Inputs, Jobs, ModelName, Output, Quiet, Text, job_count
from .streams import input_files, job_output, kept_format, refuse_overwriting

_HAS_STAND_INS = "[STAND_INS]"  # a key that tells a mapping with stand-ins from any other JSON object


def redact(
    text: Text = None,
    inputs: Inputs = None,
    output: Output = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", help="A column to mask. Repeatable.", show_default="all")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(help="The types to mask, such as PS,PHONE.", show_default="all personal ones"),
    ] = None,
    style: Annotated[
        str, typer.Option(help="numbered ([PS_1]), partial (홍*동) or fake (made-up stand-ins).")
    ] = "numbered",
    mapping: Annotated[
        Path | None,
        typer.Option(
            help="A JSON file that keeps the originals, readable by you alone. An old one is extended."
        ),
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Put the originals in --mapping back.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="A text file for the counts by type and the least certain cases.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The least probability of a name. Lower masks more.")
    ] = None,
    model: ModelName = None,
    input_format: InputKind = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Mask the names and identifiers in a text, in files or in standard input. A table keeps its format."""
    from ..jobs import masking
    from ..privacy.finder import DEFAULT_THRESHOLD
    from ..privacy.redaction import Redactor
    from ..privacy.review import RedactionReport

    if restore and (mapping is None or report):
        raise InputError(
            "--restore needs the --mapping file that was written when masking, and writes no --report."
        )
    source = Source(input_files(text, inputs), input_format, None, encoding)
    kind = InputFormat.TEXT if text is not None else kept_format(source, output)
    if columns and kind == InputFormat.TEXT:
        raise InputError("Plain text has no --column. For a table, add --input-format.")
    _check_files(source, model, output, mapping, report)

    originals = _read_mapping(mapping) if mapping and (restore or mapping.is_file()) else {}
    blocks = masking.text_blocks(source)
    if text is not None:
        blocks = iter([masking.Block("TEXT", 1, [single_text(text).texts[0] + "\n"], None)])
    review = RedactionReport() if report else None
    if restore and kind == InputFormat.TEXT:
        results = masking.restored_text(blocks, originals)
    elif restore:
        results = masking.restored_tables(source, columns or (), originals)
    else:
        chosen = None if labels is None else labels.replace(",", " ").split()
        search = masking.Search(chosen, DEFAULT_THRESHOLD if threshold is None else threshold, model)
        redactor = Redactor(search.finder, style.lower(), originals if mapping else None, review)
        if kind == InputFormat.TEXT:
            results = masking.masked_text(blocks, redactor, search, job_count(jobs))
        else:
            results = masking.masked_tables(source, columns or (), redactor, search, job_count(jobs))

    with job_output(results, output, bool(inputs) and not quiet) as (pieces, file):
        if kind == InputFormat.TEXT:
            file.writelines(pieces)
        else:
            write_batches(pieces, file, kind)
        if mapping and not restore:  # before the output appears, so that it is never without its originals
            marker = {_HAS_STAND_INS: ""} if any(key[0] != "[" for key in originals) else {}
            _write_privately(mapping, json.dumps(originals | marker, ensure_ascii=False, indent=1))
        if report:
            _write_privately(report, str(review))


def _check_files(source: Source, model: str | None, output: Path | None, *private: Path | None) -> None:
    written = [path.resolve() for path in (output, *private) if path]
    if len(set(written)) < len(written):
        raise InputError("The output, the mapping and the report each need a file of their own.")
    for path in (output, *filter(None, private)):
        refuse_overwriting(path, source.paths, model)


def _read_mapping(path: Path) -> dict[str, str]:
    try:
        originals = json.loads(read_text(path) or "{}")
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not a mapping that `redact` wrote ({error.msg})") from None
    if not isinstance(originals, dict) or not all(
        (key.startswith("[") or (key and _HAS_STAND_INS in originals)) and isinstance(original, str)
        for key, original in originals.items()
    ):
        raise InputError(f"{path}: not a mapping that `redact` wrote, of replacements to text")
    originals.pop(_HAS_STAND_INS, None)
    return originals


def _write_privately(path: Path, content: str) -> None:
    from ..formats.atomic import atomic_path

    with atomic_path(path) as staged:
        if path.is_file():
            path.chmod(0o600)  # the new file takes the old one's mode
        with open(
            staged, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(content)
