"""`spacy-crf-ko redact`"""

import json
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files, single_text, write_batches
from ..formats.text import STANDARD_INPUT, read_text
from .analyze import RECORDS_LEFT_OUT
from .options import Encoding, Jobs, ModelName, Quiet, destination, job_count, note, refuse_overwriting

_HAS_STAND_INS = "[STAND_INS]"  # a key that tells a mapping with stand-ins from any other JSON object


def redact(
    text: Annotated[str | None, typer.Argument(help="A text.", show_default="standard input")] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--input", "-i", help="A text, JSONL, CSV, Parquet or xlsx file, or a folder. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The file to write, in the input's format.", show_default="standard output"
        ),
    ] = None,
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
    input_format: Annotated[
        InputFormat | None, typer.Option(case_sensitive=False, show_default="by the input's name, or text")
    ] = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Mask the names and identifiers in a text, in files or in standard input."""
    from ..jobs import masking
    from ..jobs.progress import Tally, tracked
    from ..privacy.finder import DEFAULT_THRESHOLD
    from ..privacy.redaction import Redactor
    from ..privacy.review import RedactionReport

    if text is not None and inputs:
        raise InputError("Give a TEXT or --input, not both. Each file needs its own --input.")
    if text is not None and os.path.isfile(text):
        note(f"Masking the name {text!r}. For the file's content, use --input.")
    if restore and (mapping is None or report):
        raise InputError(
            "--restore needs the --mapping file that was written when masking, and writes no --report."
        )
    source = Source(find_files(inputs or [STANDARD_INPUT]), input_format, None, encoding)
    kind = InputFormat.TEXT if text is not None else _one_format(source, output)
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

    tally, shown = Tally(), bool(inputs) and not (quiet or (output is None and sys.stdout.isatty()))
    with destination(output) as file, closing(results), closing(tracked(results, shown)) as steps:
        if kind == InputFormat.TEXT:
            file.writelines(tally.outputs(steps))
        else:
            write_batches(tally.outputs(steps), file, kind)
        if mapping and not restore:  # before the output appears, so that it is never without its originals
            marker = {_HAS_STAND_INS: ""} if any(key[0] != "[" for key in originals) else {}
            _write_privately(mapping, json.dumps(originals | marker, ensure_ascii=False, indent=1))
        if report:
            _write_privately(report, str(review))
    if tally.faults:
        note(f"Left out {tally.faults:,} of {tally.records + tally.faults:,} records.")
        raise typer.Exit(RECORDS_LEFT_OUT)


def _one_format(source: Source, output: Path | None) -> InputFormat:
    kind, *others = dict.fromkeys(map(source.format_of, source.paths))
    if others:
        raise InputError(
            f"The inputs are {kind} and {others[0]}, and the output has one format: mask each apart."
        )
    if output is None and kind in (InputFormat.PARQUET, InputFormat.XLSX):
        raise InputError(f"{kind} is not text: name a file with --output.")
    named = Source([]).format_of(output) if output else kind
    if named not in (kind, InputFormat.TEXT):
        raise InputError(f"{output}: the output is {kind}, like the input; give it a name to match.")
    return kind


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
