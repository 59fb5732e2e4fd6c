"""Have a slow entity model say what it believes of each corpus, for a fast one to learn."""

import argparse
from functools import cache, partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import minibatch

from spacy_crf_ko.formats import Record
from spacy_crf_ko.training.corpora import read_corpus
from spacy_crf_ko.training.lessons import SUFFIX, Lesson, teach, write_lessons

BATCH = 1000


@cache
def loaded(teacher: Path, gpu_id: int) -> Language:
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)
    return spacy.load(teacher)


def lessons(args: argparse.Namespace, records: list[Record]) -> list[Lesson]:
    nlp = loaded(args.teacher, args.gpu_id)
    ner: Any = nlp.get_pipe("crf_ner")
    return teach(ner, records, [nlp.make_doc(record.text) for record in records])


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("corpora", type=Path, nargs="+", help="corpora, or folders of them")
    options.add_argument("--teacher", type=Path, required=True, help="an entity pipeline")
    options.add_argument("--gpu-id", type=int, default=-1)
    options.add_argument("--jobs", type=int, default=1, help="processes: one can't keep a GPU busy")
    options.add_argument("--output", type=Path, required=True, help="a folder")
    args = options.parse_args()

    args.output.mkdir(parents=True, exist_ok=True)
    files = chain.from_iterable(sorted(path.iterdir()) if path.is_dir() else [path] for path in args.corpora)
    with get_context("spawn").Pool(args.jobs) as pool:
        for file in files:
            batches = minibatch(read_corpus([file]), BATCH)
            taught = pool.imap(partial(lessons, args), batches)
            write_lessons(chain.from_iterable(taught), args.output / (file.stem + SUFFIX))
            print(f"{file}: taught", flush=True)


if __name__ == "__main__":
    main()
