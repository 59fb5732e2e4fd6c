"""How many companies the entity model finds in invented headlines, and its F1 in genres that KLUE lacks."""

import csv
import random
from pathlib import Path

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.report.evaluation import evaluate

CORPUS = Path(__file__).parents[1] / "corpus"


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
    for name in ("names-dev.txt", "genres-dev.txt"):
        scores = evaluate(nlp, read_records(CORPUS / name))["entities"]
        print(f"{name}: F1 {100 * scores['f']:.1f}")


if __name__ == "__main__":
    main()
