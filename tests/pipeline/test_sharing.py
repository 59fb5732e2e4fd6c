"""One pipeline among threads and processes, and beside programs that don't use it."""

import multiprocessing.spawn  # now, or it would keep a patched `get_start_method`
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import spacy_crf_ko
from spacy_crf_ko import processes


@pytest.fixture(scope="module")
def lines(sample):
    return (sample / "raw.txt").read_text(encoding="utf-8").splitlines()


def contents(docs):
    return [doc.to_bytes(exclude=["user_data"]) for doc in docs], [doc.user_data for doc in docs]


def test_words_may_be_added_while_threads_analyse(lines):
    nlp = spacy_crf_ko.load()
    morph, text = nlp.get_pipe("crf_morph"), " ".join(lines[:20])
    expected, words = [token.lemma_ for token in nlp(text)], [f"뷁{chr(0xB000 + n)}쉛" for n in range(600)]

    def analyse():
        results = []
        while len(morph.user_words) < len(words):
            results.append([token.lemma_ for token in nlp(text)])
        return results

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(analyse) for _ in range(3)]
        for word in words:
            morph.add_word(word, label="X")
        found = [[entity.text for entity in nlp(f"{word}이 왔다").ents] for word in words[::50]]
    assert found == [[word] for word in words[::50]]
    results = [result for reader in readers for result in reader.result()]
    assert results and all(result == expected for result in results)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_give_what_one_process_gives(nlp, lines, monkeypatch, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"no {method} here")
    started, in_processes = [], processes.in_processes
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none: method)
    monkeypatch.setattr(processes, "_WORTH_A_FORK", 0)
    monkeypatch.setattr(processes, "_WORTH_A_SPAWN", 0)
    monkeypatch.setattr("spacy_crf_ko.search.analyzer._BATCH_CHARACTERS", 8000)
    monkeypatch.setattr(processes, "in_processes", lambda *given: started.append(1) or in_processes(*given))
    assert contents(list(nlp.pipe(lines, n_process=2, batch_size=40))) == contents(list(nlp.pipe(lines)))
    assert spacy_crf_ko.Analyzer(n_jobs=2).pos(lines * 4) == spacy_crf_ko.Analyzer().pos(lines) * 4
    assert len(started) == 2


def test_a_program_that_does_not_use_the_package_does_not_notice_it():
    code = """
import gc, importlib.metadata, warnings, spacy
from spacy.tokens import Doc, Span, Token, underscore
Span.set_extension("confidence", default=0.5)
for point in importlib.metadata.distribution("spacy-crf-ko").entry_points:
    point.load()
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
assert [list(state) for state in underscore.Underscore.get_state()] == [[], ["confidence"], []]
Token.set_extension("confidence", default=1)
span = nlp("A text.")[:1]
span._.confidence = 0.7
assert span._.confidence == 0.7 and gc.get_freeze_count() == 0

import spacy_crf_ko
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    spacy_crf_ko.blank()
assert span._.confidence == 0.7 and any("already defined" in str(w.message) for w in caught)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
