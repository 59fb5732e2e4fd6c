"""CPU seconds of each command, component, emitter and corpus format, on five shapes of input.

The text is from KLUE's training files. A cost that is not linear shows in the last two columns.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import peers
import spacy
from spacy.util import load_config, load_model_from_config, minibatch

import spacy_crf_ko
from spacy_crf_ko.formats import Record, read_records, write_records
from spacy_crf_ko.formats.files import FORMATS
from spacy_crf_ko.pipeline.tokenizer import MecabTokenizer
from spacy_crf_ko.registry import CONFIGS
from spacy_crf_ko.training.examples import record_example
from spacy_crf_ko.training.readers import RecordCorpus

# Sentences in all, and in each text.
SHAPES = {
    "One sentence": (1, 1),
    "1,000 sentences": (1000, 1),
    "As 20 articles": (1000, 50),
    "10,000 sentences": (10_000, 1),
    "As one text": (10_000, 10_000),
}
COMMANDS = {
    **{
        f"analyze, {form}": f"analyze --input {{text}} --format {form} --output out --quiet"
        for form in ("jsonl", "table", "conllu", "html", "csv", "parquet")
    },
    "space": "space --input {text} --output out",
    "redact": "redact --input {text} --output out",
    "convert": "convert {entities} out.spacy",
    "evaluate, entities": "evaluate {entities} --output out.html",
    "evaluate, morphemes": "evaluate {words}",
    "inspect": "inspect --data {entities} --output out.html",
    "pick": "pick {text} --output out.jsonl",
    "train, entities": "train {entities} --output entities --max-epochs 1",
    "train, morphemes": "train {words} --output words --max-epochs 1",
    "finish": "finish entities {entities} --output finished",
    "combine": "combine entities finished --output combined",
}
BILSTM = {"@architectures": "spacy_crf_ko.BiLSTM.v1", "width": 256, "depth": 1}
EMITTERS = {
    "features": ("ner.cfg",),
    "CNN": ("ner_cnn.cfg",),
    "BiLSTM": ("ner_cnn.cfg", {f"components.crf_ner.model.{key}": value for key, value in BILSTM.items()}),
    "sum": ("ner_sum.cfg",),
}

Row = tuple[str, Callable[[], float]]


def joined(records: list[Record]) -> Record:
    entities, words, start = [], [], 0
    for record in records:
        for moved, spans in ((entities, record.entities), (words, record.words)):
            moved += [span._replace(start=span.start + start, end=span.end + start) for span in spans or ()]
        start += len(record.text) + 1
    has_entities = records[0].entities is not None
    return Record(" ".join(r.text for r in records), entities if has_entities else None, words or None)


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # what earlier rows left
    began = time.process_time()
    work()
    return time.process_time() - began


def drain(docs: Iterator[object]) -> None:
    for _ in docs:
        pass


def commands(entities: list[Record], words: list[Record]) -> Iterator[Row]:
    def run(command: str) -> float:
        began = sum(os.times()[2:4])
        arguments = command.format(text="in.txt", entities="entities.jsonl", words="words.jsonl").split()
        done = subprocess.run([sys.executable, "-m", "spacy_crf_ko", *arguments], capture_output=True)
        if done.returncode:
            sys.exit(f"{command}: {done.stderr.decode()}")
        return sum(os.times()[2:4]) - began

    write_records(entities, "in.txt", "text")
    write_records(entities, "entities.jsonl")
    write_records(words, "words.jsonl")
    for name, command in COMMANDS.items():
        yield name, partial(run, command)


def components(entities: list[Record], words: list[Record]) -> Iterator[Row]:
    """Each alone, from text to Doc; and all of the bundled ones, on Docs that the tokenizer made."""
    texts, names = [record.text for record in entities], spacy_crf_ko.load().component_names
    pipelines = {"tokenizer": spacy_crf_ko.blank, "crf_tagger": partial(untrained, "tagger.cfg")}
    pipelines |= {name: partial(spacy_crf_ko.load, enable=[name]) for name in names}
    for name, make in pipelines.items():
        yield name, lambda make=make: piping(make(), texts)
    yield "the pipeline", lambda: piping(spacy_crf_ko.load(), texts)
    yield "the pipeline, given Docs", lambda: piping(spacy_crf_ko.load(), texts, as_docs=True)


def piping(nlp: spacy.Language, texts: list[str], as_docs: bool = False) -> float:
    def run(given: list[str]) -> None:
        drain(nlp.pipe(map(nlp.make_doc, given) if as_docs else given))

    run(["김민수는 3월에 서울에 갔다.", "둘째 문장"])
    return seconds(partial(run, texts))


def untrained(config: str, overrides: dict | None = None) -> spacy.Language:
    """After a few steps on the sample corpus, which give it labels and features."""
    nlp = load_model_from_config(load_config(CONFIGS / config, overrides or {}), auto_fill=True)
    nlp.tokenizer = MecabTokenizer(nlp.vocab)  # tagger.cfg is for English
    corpus = "morph-train.tsv" if config == "tagger.cfg" else "ner-train.tsv"
    examples = list(RecordCorpus(Path(__file__).parents[1] / "corpus" / corpus)(nlp))
    optimizer = nlp.initialize(lambda: examples)
    for batch in minibatch(examples, 8):
        nlp.update(batch, sgd=optimizer)
    return nlp


def emitters(entities: list[Record], words: list[Record]) -> Iterator[Row]:
    texts = [record.text for record in entities]
    for name, config in EMITTERS.items():
        yield name, lambda config=config: piping(untrained(*config), texts)


def formats(entities: list[Record], words: list[Record]) -> Iterator[Row]:
    for name, form in FORMATS.items():
        records, file = words if form.holds == ("words",) else entities, f"{name}.txt"
        yield f"{name}, write", partial(seconds, partial(write_records, records, file, name))
        yield f"{name}, read", partial(seconds, partial(read_records, file))
    nlp = spacy_crf_ko.blank()
    nlp("첫 문장")
    yield "Examples", partial(seconds, lambda: drain(record_example(nlp, record) for record in entities))


def main() -> None:
    groups = {group.__name__: group for group in (commands, components, emitters, formats)}
    parser = peers.options(__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--rows", default="", help="only the rows whose name holds this")
    args = parser.parse_args()
    corpora = [read_records(args.data / f"klue-{task}/train.tsv") for task in ("ner", "dp")]
    # Inline markup can't hold every text with these.
    corpora[0] = [record for record in corpora[0] if ">" not in record.text and "<" not in record.text]

    print(f"| | {' | '.join(SHAPES)} |\n{'|---' * (len(SHAPES) + 1)}|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for group in args.only:
            table: dict[str, list[str]] = {}
            for size, each in SHAPES.values():
                inputs = [
                    list(map(joined, minibatch(islice(cycle(corpus), size), each))) for corpus in corpora
                ]
                for name, measure in groups[group](*inputs):
                    if args.rows in name:
                        table.setdefault(name, []).append(f"{measure():.2g}")
                        print(name, size, each, table[name][-1], file=sys.stderr, flush=True)
            for name, cells in table.items():
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
