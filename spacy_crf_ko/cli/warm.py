"""`spacy-crf-ko warm`

A kernel is compiled for the types that it is called with, so this runs each feature on a little text.
A test fails if that leaves out any kernel of the package.
"""

from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .options import note

_TEXTS = [
    "김민수 씨는 3월 5일에 수원에서 삼성전자의 신제품을 85만 원에 샀다. 김민수 씨는 만족했다.",
    "서울 종로구 세종대로 175, 010-1234-5678, kim@example.com",
]
_COMMANDS = [
    "analyze --input texts.txt --words words.txt --output gold.conllu",
    "space --input texts.txt",
    "redact --input texts.txt",
    "inspect 수원 --data texts.txt --output inspection.html",
    "train gold.conllu --dev gold.conllu --max-epochs 1 --output new",
    "train gold.conllu --dev gold.conllu --max-epochs 1 --base bundled --output extended",
    "find-words texts.txt --min-count 1",
    "evaluate gold.conllu --model new",
]


def warm() -> None:
    """Compile every kernel now, as for a container image, instead of on first use."""
    note("Compiling for this processor. This takes about a minute.")
    _run_commands()
    _run_components()
    _run_core()
    if find_spec("sklearn"):
        _run_estimator()
    note("Every kernel is compiled.")


def _run_commands() -> None:
    from . import app

    with TemporaryDirectory() as folder, chdir(folder), open("log", "w", encoding="utf-8") as log:
        Path("texts.txt").write_text("\n".join(_TEXTS), encoding="utf-8")
        Path("words.txt").write_text("신제품\n", encoding="utf-8")
        with redirect_stdout(log), redirect_stderr(log):
            for command in _COMMANDS:
                app(command.split(), standalone_mode=False)


def _run_components() -> None:
    from spacy.training import Example

    from ..bundled import blank, load
    from ..features.lexicon import Lexicon
    from ..search.analyzer import Analyzer

    nlp = load()
    for name in nlp.disabled:
        nlp.enable_pipe(name)
    for doc in nlp.pipe(_TEXTS):
        parts: list[Any] = [doc, *doc.ents, *doc]
        for part in parts:
            for name in dir(part._):
                getattr(part._, name)
        nlp(nlp.make_doc(doc.text))
    nlp("\n".join(_TEXTS))
    Analyzer(nlp).analyses(_TEXTS[0])
    load(config={"nlp.tokenizer": {"@tokenizers": "spacy_crf_ko.MecabTokenizer.v1"}})(_TEXTS[0])
    Lexicon.of({"수원": (1, 1, 1)}, {"수원": (1, 1)})
    for settings in ({}, {"model": {"@architectures": "spacy_crf_ko.Words.v1"}}):
        morphology = blank()
        morph: Any = morphology.add_pipe("crf_morph", config=settings)
        morphology.initialize(lambda: [Example(nlp.make_doc(doc.text), doc)])
        morph.add_word("서울", "NNP")
        morphology(doc.text)
    tagging = blank()
    tagging.add_pipe("crf_tagger")
    tagging.initialize(lambda: [Example(tagging.make_doc(doc.text), doc)])
    tagging(doc.text)


def _run_core() -> None:
    import numpy as np

    from ..crf import Chain, Lattice

    one, offsets = np.zeros(1, np.int32), np.array([0, 1])
    lattice = Lattice(one, one + 1, one, one, offsets)
    dtype: Any
    for dtype in (np.float32, np.float64):
        scores, transitions, borders = np.zeros((1, 5), dtype), np.zeros((5, 5), dtype), np.zeros(5, dtype)
        for objective in ("likelihood", "local"):
            chain = Chain(transitions, borders, borders, objective)
            chain.loss(scores, offsets, one)
            chain.decode(scores, offsets)
        chain.nbest(scores, offsets, 1)
        posterior = chain.posterior(scores, offsets)
        posterior.span_probability(one, one + 1, one)
        posterior.likely_spans(["O", "B", "I", "E", "S"], 0.1)
        Chain(transitions, borders, borders).posterior(scores + np.nan, offsets)  # falls back on logs
        parts = scores[0, :1], transitions, borders, borders
        lattice.loss(*parts, allowed=np.ones(1, np.bool_))
        lattice.posterior(*parts).run_probability(lattice.viterbi(*parts), offsets)


def _run_estimator() -> None:
    from ..estimator import CRFEstimator

    words = [text.split() for text in _TEXTS]
    features = [[{"word": word} for word in text] for text in words]
    for algorithm in ("lbfgs", "l2sgd", "ap"):
        CRFEstimator(algorithm, min_freq=1, max_iterations=2).fit(features, words).predict_marginals(features)
