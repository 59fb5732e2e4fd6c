"""How many companies the entity model finds in invented headlines, and its F1 on model-labelled text."""

import csv
import random
import sys
from pathlib import Path

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.report.evaluation import evaluate

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from known_names import CORPUS
from marked_names import SOURCES, split

WRITTEN = ("names", "genres", "headlines")


def main() -> None:
    args = peers.options(__doc__).parse_args()
    nlp, chance = open_pipeline(args.model), random.Random(0)
    frames = (CORPUS / "headline-frames.txt").read_text("utf-8").splitlines()
    lines = (CORPUS / "well-known-names.txt").read_text("utf-8").splitlines()
    cases = read_records(CORPUS / "names-cases.txt")
    with (args.data / "names/listed-companies.csv").open(encoding="utf-8-sig", newline="") as file:
        listed = [row["회사명"] for row in csv.DictReader(file) if "스팩" not in row["회사명"]]
    groups = {
        "well known": [
            n.replace("_", " ") for line in lines if line.startswith("company:") for n in line.split()[1:]
        ],
        "listed": listed,
        "never swapped in": [r.text[s:e] for r in cases for s, e, label in r.entities or () if label == "OG"],
    }
    for group, names in groups.items():
        drawn = [(frame, chance.choice(names)) for frame in frames * 50]
        docs = nlp.pipe(frame.format(name) for frame, name in drawn)
        found = sum(
            (name, "OG") in [(e.text, e.label_) for e in d.ents]
            for (_, name), d in zip(drawn, docs, strict=True)
        )
        print(f"Companies, {group}: {100 * found / len(drawn):.1f}%")
    sets = {f"{name}-dev.txt": read_records(CORPUS / f"{name}-dev.txt") for name in WRITTEN}
    sets |= {f"Names in held-out {source}": split(args.data, source)[1] for source in SOURCES}
    for name, records in sets.items():
        scores = evaluate(nlp, records)["entities"]
        print(f"{name}, {len(records):,} texts: F1 {100 * scores['f']:.1f}")


if __name__ == "__main__":
    main()
