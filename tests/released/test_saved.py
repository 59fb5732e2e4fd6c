"""Each folder holds a pipeline, its output and a corpus, as the first release of that format saved them."""

from pathlib import Path

import pytest
import spacy
import srsly

from spacy_crf_ko.pipeline.base import FORMAT_VERSION
from spacy_crf_ko.training.corpora import read_corpus

each_format = pytest.mark.parametrize(
    "folder",
    [Path(__file__).parent / f"format-{n}" for n in range(1, FORMAT_VERSION + 1)],
    ids=lambda p: p.name,
)


@each_format
def test_a_pipeline_gives_what_it_gave(folder):
    nlp = spacy.load(folder / "model")
    for expected in srsly.read_jsonl(folder / "expected.jsonl"):
        doc = nlp(expected["text"])
        assert doc._.spaced_text == expected["spaced"]
        assert [[entity.text, entity.label_, entity.kb_id_] for entity in doc.ents] == expected["ents"]
        assert [list(map(list, token._.morphemes)) for token in doc] == expected["morphemes"]
        confidences = [item._.confidence for item in (*doc.ents, *doc)]
        assert confidences == pytest.approx(expected["confidences"], abs=1e-3)


@each_format
@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.spacy"])
def test_a_corpus_is_whole(folder, name):
    records = read_corpus([folder / name])
    assert [record.text for record in records] == [
        row["text"] for row in srsly.read_jsonl(folder / "corpus.jsonl")
    ]
    assert sum(len(record.entities or ()) for record in records) == 9
    assert sum(bool(word.morphemes) for record in records for word in record.words or ()) == 8
