"""Values, kinds and things: how many entities get a value, and how right the other two are on konec dev."""

import datetime
import re
import sys
import time
from collections import Counter
from pathlib import Path

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.korean.glossary import ENTITIES, THINGS, label_of
from spacy_crf_ko.korean.values import VALUED_LABELS, read_value

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from konec import read_konec

# KLUE's sentences have no dates. These are spread over the year and the month, as real ones would be.
DAYS = [datetime.date(2015, month, 2 * month + 1) for month in range(1, 13)]


def coverage(data: Path) -> None:
    records = read_records(data / "klue-ner/train.tsv")
    places = [
        (record.text, start, end, label)
        for record in records
        for start, end, label in record.entities or ()
        if label in VALUED_LABELS and re.search(r"\d", record.text[start:end])
    ]
    for name, days in (("with a date", DAYS), ("without one", [None])):
        valued = sum(read_value(*place, days[i % len(days)]) is not None for i, place in enumerate(places))
        print(f"{len(places)} entities with a digit, {name}: {100 * valued / len(places):.1f}% get a value")


def main() -> None:
    args = peers.options(__doc__).parse_args()
    coverage(args.data)
    nlp, records = open_pipeline(args.model), read_konec(args.data, "dev")
    texts, seconds = [record.text for record in records], {}
    for name in ("default", "with crf_things"):
        nlp(texts[0])
        started = time.process_time()
        docs = list(nlp.pipe(texts))
        seconds[name] = time.process_time() - started
        nlp.enable_pipe("crf_things")
    print(f"crf_things adds {100 * (seconds['with crf_things'] / seconds['default'] - 1):.0f}% to the time")
    for attribute in ("value", "name", "kind"):
        getattr(docs[0][:1]._, attribute)
        started = time.process_time()
        count = len([getattr(entity._, attribute) for doc in docs for entity in doc.ents])
        print(f"ent._.{attribute}: {1e6 * (time.process_time() - started) / count:.0f} µs an entity")

    right, judged, hits, sizes = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for doc, record in zip(docs, records, strict=True):
        kinds = {(start, end): kind for start, end, kind in record.entities or ()}
        things = list(doc.spans["things"])
        for span in (*(entity for entity in doc.ents if entity.label_ in ENTITIES), *things):
            if kind := kinds.get((span.start_char, span.end_char)):
                group = "things" if span.label_ in THINGS else "entities"
                judged.update((group, span.label_))
                right.update((group, span.label_) if span._.kind == kind else ())
        gold = {(*place, label_of(kind)) for place, kind in kinds.items() if label_of(kind) in THINGS}
        found = {(span.start_char, span.end_char, span.label_) for span in things}
        hits.update(label for *_, label in gold & found)
        sizes.update(label for *_, label in (*gold, *found))
    for name in ("entities", *ENTITIES, "things"):
        print(f"kind of {judged[name]} {name} whose span is right: {100 * right[name] / judged[name]:.1f}%")
    by_label = " ".join(f"{label} {200 * hits[label] / sizes[label]:.1f}" for label in THINGS)
    print(f"crf_things: micro F1 {200 * hits.total() / sizes.total():.1f}; {by_label}")


if __name__ == "__main__":
    main()
