"""What a user gets from their own annotations, with KLUE-NER standing in for them.

python benchmarks/own_data.py --data DIR small extend label words pick scale

Models are trained by the whole command, in a process of its own, and scored on KLUE-NER dev. Times are
CPU seconds.
"""

import argparse
import gzip
import os
import random
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import spacy
from spacy.cli.init_config import init_config
from spacy.scorer import PRFScore

import spacy_crf_ko
from spacy_crf_ko.formats import Entity, Record, read_records, write_records
from spacy_crf_ko.report.evaluation import evaluate
from spacy_crf_ko.training.picking import pick_sentences
from spacy_crf_ko.training.swapping import swap_names
from spacy_crf_ko.training.trainer import split_validation
from spacy_crf_ko.training.weak import Patterns, label_weakly

SAMPLES = 3
CORPUS = Path(__file__).resolve().parents[1] / "corpus"


def run(*arguments: Any) -> tuple[float, str]:
    """A Python module's CPU seconds and output."""
    before = os.times()
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return sum(os.times()[2:4]) - sum(before[2:4]), done.stdout + done.stderr


def saved(records: list[Record], name: str) -> str:
    write_records(records, f"{name}.jsonl")
    return f"{name}.jsonl"


def train(records: list[Record], output: str, *options: str) -> float:
    return run("spacy_crf_ko", "train", saved(records, "data"), "--output", output, *options)[0]


def score(model: str, dev: list[Record]) -> dict[str, Any]:
    return evaluate(spacy.load(model), dev)["entities"]


def keeping(records: list[Record], labels: set[str]) -> list[Record]:
    return [replace(r, entities=[e for e in r.entities or () if e.label in labels]) for r in records]


def small(pool: list[Record], dev: list[Record], data: Path) -> None:
    """500 sentences, against `spacy train` with the config that `spacy init config` writes for `ner`."""
    sample = pool[:500]
    train(sample[:20], "model")  # so that the one-off compile is not timed
    seconds, scores = train(sample, "model"), score("model", dev)
    error = scores["calibration_error"]
    print(f"ours: F1 {100 * scores['f']:.1f}, calibration error {error:.3f}, {seconds:.1f} s")
    config = init_config(lang="xx", pipeline=["ner"], silent=True)
    config["nlp"]["tokenizer"] = spacy_crf_ko.blank().config["nlp"]["tokenizer"]
    for name, records in zip(("train", "dev"), split_validation(sample), strict=True):
        config["corpora"][name] = {"@readers": "spacy_crf_ko.Corpus.v1", "path": saved(records, name)}
    config.to_disk("peer.cfg")
    seconds, log = run("spacy", "train", "peer.cfg", "--output", "peer")
    steps = {int(row[1]): float(row[4]) for row in map(str.split, re.findall(r"(?m)^ *\d+ +\d+ .*", log))}
    print(
        f"spaCy's ner: F1 {100 * score('peer/model-best', dev)['f']:.1f}, {seconds:.1f} s; "
        f"best at step {max(steps, key=steps.__getitem__)} of {max(steps)}"
    )


def extend(pool: list[Record], dev: list[Record], data: Path) -> None:
    """Add TI from 500 random sentences to a base that saw neither TI nor those sentences."""
    others = {"PS", "LC", "OG", "DT", "QT"}
    train(keeping(pool[500 * SAMPLES :], others), "base")
    before = score("base", dev)["per_type"]
    for i in range(SAMPLES):
        sample = keeping(pool[500 * i : 500 * (i + 1)], {"TI"})
        seconds = train(sample, "model", "--base", "base")
        after = score("model", dev)["per_type"]
        worst = max(before[label]["f"] - after[label]["f"] for label in others)
        print(
            f"{sum(len(r.entities or ()) for r in sample)} TI entities: TI F1 {100 * after['TI']['f']:.1f}, "
            f"worst loss of another type {100 * worst:.2f}, {seconds:.1f} s"
        )


def label(pool: list[Record], dev: list[Record], data: Path) -> None:
    """Add DRUG to the bundled model from 156 sentences of 12 templates, with and without a list of 50."""
    drugs, chance = (CORPUS / "drugs-list.txt").read_text("utf-8").split(), random.Random(0)
    templates, test = (read_records(CORPUS / f"drugs-{part}.txt") for part in ("train", "test"))
    sentences = [swap_names(record, lambda *_: chance.choice(drugs[:30])) for record in templates * 13]
    documents = [" ".join(record.text for record in dev[i : i + 10]) for i in range(0, 1500, 10)]
    before = list(spacy_crf_ko.load().pipe(documents))
    for options in ((), ("--words", str(CORPUS / "drugs-list.txt"))):
        seconds = train(sentences, "model", "--base", "bundled", *options)
        false, lost = [], 0
        for old, new in zip(before, spacy.load("model").pipe(documents), strict=True):
            found = [entity for entity in new.ents if entity.label_ == "DRUG"]
            kept = {(entity.start_char, entity.end_char, entity.label_) for entity in new.ents}
            apart = [
                e
                for e in old.ents
                if all(e.end_char <= d.start_char or d.end_char <= e.start_char for d in found)
            ]
            lost += sum((e.start_char, e.end_char, e.label_) not in kept for e in apart)
            false += found
        f1 = 100 * score("model", test)["per_type"]["DRUG"]["f"]
        print(
            f"{'with' if options else 'without'} the list: F1 {f1:.1f}, "
            f"{len(false)} DRUGs in 150 unrelated documents, {lost} other entities lost, {seconds:.1f} s"
        )


def words(pool: list[Record], dev: list[Record], data: Path) -> None:
    """The names in 1,000 sentences as a word list, over 5,000 other sentences as raw text."""
    names = {"PS", "LC", "OG"}
    listed = {(r.text[s:e], label) for r in keeping(pool[:1000], names) for s, e, label in r.entities or ()}
    listed = {(word, label) for word, label in listed if len(word) > 1}
    Path("words.tsv").write_text("".join(f"{word}\t{label}\n" for word, label in sorted(listed)), "utf-8")
    dev, nlp = keeping(dev, names), spacy_crf_ko.blank()
    matched = label_weakly(nlp, dev, Patterns(nlp, [Path("words.tsv")]))
    gold, found = ({(i, e) for i, r in enumerate(side) for e in r.entities or ()} for side in (dev, matched))
    hits = len(gold & found)
    alone = PRFScore(tp=hits, fp=len(found) - hits, fn=len(gold) - hits).to_dict()
    print(len(listed), "words alone: P {p:.3f} R {r:.3f} F1 {f:.3f}".format_map(alone))
    train([Record(record.text) for record in pool[1000:6000]], "model", "--words", "words.tsv")
    print("trained from them: P {p:.3f} R {r:.3f} F1 {f:.3f}".format_map(score("model", dev)))


def pick(pool: list[Record], dev: list[Record], data: Path) -> None:
    """After 200 sentences, 300 picked ones against as many characters of random ones."""
    results: dict[str, list[float]] = {"first 200": [], "picked": [], "random": []}
    for i in range(SAMPLES):
        first, rest = pool[200 * i : 200 * (i + 1)], pool[1000 + 5000 * i : 6000 + 5000 * i]
        train(first, "first")
        nlp, by_text = spacy.load("first"), {record.text: record for record in rest}
        ner: Any = nlp.get_pipe("crf_ner")
        # A part of a record has no gold of its own.
        picked = [by_text[r.text] for r in pick_sentences(nlp, ner, by_text, 600) if r.text in by_text][:300]
        budget, drawn = sum(len(record.text) for record in picked), []
        while budget > 0:
            drawn.append(rest[len(drawn)])
            budget -= len(drawn[-1].text)
        results["first 200"].append(score("first", dev)["f"])
        for name, more in (("picked", picked), ("random", drawn)):
            train(first + more, "model")
            results[name].append(score("model", dev)["f"])
    print(", ".join(f"{name}: F1 {100 * fmean(scores):.1f}" for name, scores in results.items()))


def scale(pool: list[Record], dev: list[Record], data: Path) -> None:
    """KLUE-NER, then ten times its characters: the rest is Wikipedia as the bundled model labels it."""
    size = sum(len(record.text) for record in pool)
    wanted, more = 9 * size, []
    nlp = spacy_crf_ko.load(enable=["crf_ner"])
    with gzip.open(data / "raw" / "kowiki.txt.gz", "rt", encoding="utf-8") as file:
        sentences = (s for line in file for s in re.split(r"(?<=다\.) ", line.strip()) if s)
        while wanted > 0:
            for doc in nlp.pipe(islice(sentences, 200)):
                more.append(Record(doc.text, [Entity(e.start_char, e.end_char, e.label_) for e in doc.ents]))
                wanted -= len(more[-1].text)
    for records in (pool, pool + more):
        command = [sys.executable, "-m", "spacy_crf_ko", "train", saved(records, "data"), "--output", "model"]
        command += ["--max-epochs", "1"]  # the same work for each character
        pid = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid
        _, status, usage = os.wait4(pid, 0)
        if status:
            sys.exit(f"Training failed with status {status}")
        epochs = spacy.load("model").meta["training"]["crf_ner"]["epochs"]
        print(
            f"{sum(len(r.text) for r in records):,} characters: {usage.ru_utime + usage.ru_stime:.0f} s, "
            f"{epochs} epochs, peak {usage.ru_maxrss / 2**20:.2f} GB, "
            f"macro F1 {100 * score('model', dev)['macro_f']:.1f}"
        )


def main() -> None:
    measures = {measure.__name__: measure for measure in (small, extend, label, words, pick, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds klue-ner/ and raw/")
    parser.add_argument("measures", nargs="+", choices=measures)
    options = parser.parse_args()
    data = options.data.resolve()
    pool, dev = (read_records(data / "klue-ner" / f"{split}.tsv") for split in ("train", "dev"))
    random.Random(0).shuffle(pool)
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in options.measures:
            print(f"{name}: {measures[name].__doc__}", flush=True)
            measures[name](pool, dev, data)


if __name__ == "__main__":
    main()
