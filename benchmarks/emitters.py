"""The table of emitters on KLUE-NER dev: python benchmarks/emitters.py --data FOLDER --work FOLDER [ROW ...]

A row's pipeline is trained into the work folder by `spacy train`, unless it is there already.
A ROW that is a trained pipeline's folder is scored as it is.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from time import process_time

import spacy
import srsly
import torch
from spacy.training import Example

from spacy_crf_ko.formats import Record, read_records, write_records
from spacy_crf_ko.pipeline.entity_scores import score_entities
from spacy_crf_ko.registry import CONFIGS
from spacy_crf_ko.training.examples import record_doc
from spacy_crf_ko.training.readers import split_off

NER = "--components.crf_ner"
BILSTM = srsly.read_yaml(Path(__file__).parents[1] / "project.yml")["vars"]["bilstm"]
ROWS = {
    "features": ["ner.cfg"],
    "cnn": ["ner_cnn.cfg"],
    "cnn-softmax": ["ner_cnn.cfg", f"{NER}.objective", "softmax"],
    "bilstm": ["ner_cnn.cfg", *BILSTM.split()],
    "sum": ["ner_sum.cfg"],
    "transformer": ["ner_transformer.cfg", "--paths.encoder", "FacebookAI/xlm-roberta-base"],
}


def train(row: str, data: Path, folder: Path) -> None:
    """Leaves `model-last`, and the CPU time that it took in `seconds`."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    parts = split_off(read_records(data / "klue-ner" / "train.tsv"), 1000)
    for name, records in zip(("train", "dev"), parts, strict=True):
        write_records(records, folder / f"{name}.jsonl")
        paths += [f"--paths.{name}", str(folder / f"{name}.jsonl")]
    config, *overrides = ROWS[row]
    command = [
        sys.executable,
        "-m",
        "spacy",
        "train",
        CONFIGS / config,
        "--output",
        folder,
        *paths,
        *overrides,
    ]
    started = sum(os.times()[2:4])
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"})
    (folder / "seconds").write_text(f"{sum(os.times()[2:4]) - started:.0f}")


def measure(pipeline: Path, test: list[Record]) -> str:
    nlp = spacy.load(pipeline)
    nlp("첫 문장은 3월 5일에 서울에서 썼다.")
    started = process_time()
    docs = list(nlp.pipe(record.text for record in test))
    speed = sum(len(record.text) for record in test) / (process_time() - started)
    gold = (record_doc(nlp.vocab, record) for record in test)
    scores = score_entities(map(Example, docs, gold))
    weights = [*pipeline.glob("*/model"), pipeline / "vocab" / "vectors"]
    size = sum(path.stat().st_size for path in weights) / 1e6
    return (
        f"{100 * scores['ents_macro_f']:.1f} | {100 * scores['ents_f']:.1f} | {speed:,.0f} | {size:,.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()
    torch.set_num_threads(1)
    test = read_records(args.data / "klue-ner" / "dev.tsv")

    print("| Emitter | Macro F1 | Micro F1 | Characters a second | Weights | Training |\n" + "|---" * 6 + "|")
    for row in args.rows:
        pipeline, training = Path(row), ""
        if row in ROWS:
            pipeline, seconds = args.work / row / "model-last", args.work / row / "seconds"
            if not seconds.exists():
                train(row, args.data, args.work / row)
            training = f"{int(seconds.read_text()) / 60:.1f} min"
        print(f"| {row} | {measure(pipeline, test)} | {training} |", flush=True)


if __name__ == "__main__":
    main()
