"""The bundled pipeline's speed, start-up and memory beside Kiwi's and ko_core_news_lg's, on one thread."""

import gc
import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import peers
import spacy

from spacy_crf_ko import Analyzer
from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records

START = """
import json, os, sys, time, psutil, spacy
texts = json.load(sys.stdin)
if {cache!r}: os.environ["NUMBA_CACHE_DIR"] = {cache!r}
before, began = psutil.Process().memory_info().rss, time.perf_counter()
{load}
run(texts[0])
seconds = time.perf_counter() - began
for text in texts: run(text)
print(seconds, (psutil.Process().memory_info().rss - before) / 1e6)
"""
OURS = "from spacy_crf_ko.bundled import open_pipeline; run = open_pipeline({model!r})"
KIWI = "from kiwipiepy import Kiwi; run = Kiwi(num_workers=1).tokenize"


def start(load: str, texts: list[str], cache: str = "") -> list[float]:
    """Seconds from `import spacy` to a first result, and the MB added once all the texts are done."""
    program = START.format(load=load, cache=cache)
    output = subprocess.run(
        [sys.executable, "-c", program],
        input=json.dumps(texts),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return list(map(float, output.stdout.split()))


def whole_process(*arguments: str) -> float:
    """Seconds from starting Python with those arguments until it exits."""
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def wall_time(run: peers.Run, texts: list[str]) -> float:
    list(run(texts[:2]))
    gc.collect()
    began = time.perf_counter()
    for _ in run(texts):
        pass
    return time.perf_counter() - began


def report(title: str, speeds: dict[str, float]) -> None:
    ours = speeds["ours"]
    others = (
        f"{name} {speed:,.0f} ({ours / speed:.2f}x)" for name, speed in speeds.items() if name != "ours"
    )
    print(f"{title}: ours {ours:,.0f} characters a second; {'; '.join(others)}", flush=True)


def main() -> None:
    parser = peers.options(__doc__)
    parser.add_argument("--only", nargs="+", default=["whole", "entities", "words", "cores", "start"])
    args = parser.parse_args()
    texts = [record.text for record in read_records(args.data / "klue-ner/dev.tsv")]
    articles = [
        "\n".join(" ".join(texts[j : j + 5]) for j in range(i, i + 50, 5)) for i in range(0, len(texts), 50)
    ]
    ours = partial(open_pipeline, args.model)  # loaded anew for each race, so that every word is new to it
    theirs = partial(spacy.load, args.spacy_peer)

    if "whole" in args.only:
        kiwi = partial(map, peers.kiwi().tokenize)
        for title, inputs in (("sentences", texts), ("articles", articles)):
            runs = {"ours": ours().pipe, "Kiwi": kiwi, "spaCy": theirs(exclude=["parser"]).pipe}
            report(f"Whole pipeline, nlp.pipe, {title}", peers.race(runs, inputs))
        report(
            "Whole pipeline, nlp(sentence)", peers.race({"ours": partial(map, ours()), "Kiwi": kiwi}, texts)
        )
    if "entities" in args.only:
        runs = {"ours": ours(exclude=["crf_morph"]).pipe, "spaCy": theirs(enable=["ner"]).pipe}
        report("Entities, nlp.pipe", peers.race(runs, texts))
        runs = {
            "ours": partial(map, ours(exclude=["crf_morph"])),
            "spaCy": partial(map, theirs(enable=["ner"])),
        }
        report("Entities, nlp(sentence)", peers.race(runs, texts))
    if "words" in args.only:
        # The difference is small, so it needs more text than one garbage collection can sway.
        more = [record.text for record in read_records(args.data / "klue-ner/train.tsv")]
        taught = ours()
        for title in peers.wikipedia_titles(args.data, 100_000):
            taught.get_pipe("crf_morph").add_word(title)
        report("With 100,000 user words", peers.race({"ours": taught.pipe, "without": ours().pipe}, more))
    if "cores" in args.only:
        many = texts + [record.text for record in read_records(args.data / "klue-ner/train.tsv")][:20_000]
        for title, make in {
            "nlp.pipe": lambda jobs: partial(ours().pipe, n_process=jobs),
            "Analyzer.nouns": lambda jobs: Analyzer(ours(), n_jobs=jobs).nouns,
        }.items():
            turns = [[wall_time(make(jobs), many) for jobs in (1, 2)] for _ in range(3)]
            one, two = map(statistics.median, zip(*turns, strict=True))
            print(f"{title}: {one:.2f} s in one process, {two:.2f} s in two ({one / two:.2f}x)")
    if "start" in args.only:
        load = OURS.format(model=args.model)
        turns = [[start(program, texts[:1000]) for program in (load, KIWI)] for _ in range(3)]
        for name, results in zip(("ours", "Kiwi"), zip(*turns, strict=True), strict=True):
            seconds, memory = map(statistics.median, zip(*results, strict=True))
            print(
                f"Load and a first sentence, {name}: {seconds:.2f} s; {memory:.0f} MB after 1,000 sentences"
            )
        commands = [("-m", "spacy_crf_ko", "analyze", texts[0]), ("-c", f"{KIWI}; run({texts[0]!r})")]
        turns = [[whole_process(*command) for command in commands] for _ in range(5)]
        own, kiwis = map(statistics.median, zip(*turns, strict=True))
        print(f"A whole process for one sentence: ours {own:.2f} s; Kiwi {kiwis:.2f} s")
        with tempfile.TemporaryDirectory() as empty:
            print(f"The same with the one-off compile: {start(load, texts[:1], empty)[0]:.1f} s")


if __name__ == "__main__":
    main()
