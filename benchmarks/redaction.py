"""How much `redact` masks in marked chat, and what the identifier rules cost on KLUE-NER."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import Record, read_records
from spacy_crf_ko.privacy.redaction import DEFAULT_THRESHOLD, redact

CHAT = Path(__file__).parent.parent / "corpus" / "chat-test.txt"


def masked_characters(masked: str, mapping: dict[str, str]) -> set[int]:
    hidden: set[int] = set()
    while starts := [(masked.index(key), key) for key in mapping if key in masked]:
        start, key = min(starts)
        hidden.update(range(start, start + len(mapping[key])))
        masked = masked.replace(key, " " * len(mapping[key]), 1)
    return hidden


def report_recall(records: list[Record], nlp, threshold: float, errors: bool) -> None:
    """Each line is masked alone. A span counts only if none of its characters is left."""
    counts: Counter[str] = Counter()
    for record in records:
        mapping: dict[str, str] = {}
        masked = redact(record.text, mapping=mapping, threshold=threshold, nlp=nlp)
        hidden, private, missed = masked_characters(masked, mapping), set(), False
        for start, end, label in record.entities or ():
            kind, span = "names" if label == "PS" else "identifiers", set(range(start, end))
            counts[kind] += 1
            counts[f"masked {kind}"] += span <= hidden
            missed |= not span <= hidden
            private |= span
        counts["others"] += len(record.text) - len(private)
        counts["masked others"] += len(hidden - private)
        if errors and (missed or hidden - private):
            print("  missed" if missed else "  extra ", masked, list(mapping.values()))
    print(
        f"threshold {threshold}:",
        *(f"{counts[f'masked {kind}']}/{counts[kind]} {kind}," for kind in ("names", "identifiers")),
        f"{counts['masked others'] / counts['others']:.1%} of the other characters",
    )


def report_cost(records: list[Record], nlp) -> None:
    texts, rules = [record.text for record in records], nlp.get_pipe("crf_identifiers")
    gold = {(i, *entity) for i, record in enumerate(records) for entity in record.entities or ()}
    for name, disable in ("with", []), ("without", ["crf_identifiers"]):
        docs = nlp.pipe(texts, disable=disable)
        found = {(i, e.start_char, e.end_char, e.label_) for i, doc in enumerate(docs) for e in doc.ents}
        print(f"entity F1 {name} the rules: {200 * len(found & gold) / (len(found) + len(gold)):.2f}")
    seconds = 0.0
    for first in range(0, len(texts), 64):
        docs = [nlp.make_doc(text) for text in texts[first : first + 64]]
        started = time.process_time()
        list(map(rules, docs))
        seconds += time.process_time() - started
    per_character, per_call = 1e6 * seconds / sum(map(len, texts)), 1e6 * seconds / len(texts)
    print(f"rules: {per_character:.3f} µs a character, {per_call:.1f} a call")


def main(
    data: Annotated[Path | None, typer.Option(help="The corpus folder, to measure on KLUE-NER too.")] = None,
    chat: Annotated[Path, typer.Option(help="Chat with names (PS) and identifiers marked.")] = CHAT,
    model: str | None = None,
    errors: Annotated[bool, typer.Option(help="List mistakes at the default threshold.")] = False,
) -> None:
    nlp = open_pipeline(model, exclude=["crf_morph", "crf_spacer"])
    if "crf_identifiers" not in nlp.pipe_names:
        nlp.add_pipe("crf_identifiers", first=True)
    for threshold in (0.5, DEFAULT_THRESHOLD, 0.05):
        report_recall(read_records(chat), nlp, threshold, errors and threshold == DEFAULT_THRESHOLD)
    if data:
        report_cost(read_records(data / "klue-ner" / "dev.tsv"), nlp)


if __name__ == "__main__":
    typer.run(main)
