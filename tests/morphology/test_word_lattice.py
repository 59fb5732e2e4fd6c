import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.util import fix_random_seed, minibatch

import spacy_crf_ko
from spacy_crf_ko import Analyzer
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.features.units import Units
from spacy_crf_ko.formats import Record, Word, read_records
from spacy_crf_ko.korean.analysis import analyse
from spacy_crf_ko.korean.conventions import neutral
from spacy_crf_ko.korean.misspelling import misspell
from spacy_crf_ko.morphology.word_gold import ANYTHING, POSSIBLE, UNKNOWN
from spacy_crf_ko.morphology.word_letters import SLOTS
from spacy_crf_ko.training.examples import record_example
from spacy_crf_ko.training.finishing import finish_pipeline

CASES = Path(__file__).with_name("everyday-words.tsv").read_text(encoding="utf-8").splitlines()
SENTENCES = [
    "어제는 친구를 만나서 같이 밥을 먹었어요.",
    "책상 위에 있는 책을 읽고 싶었는데 시간이 없었다.",
    "그래서 내일은 일찍 일어나야 되겠습니다.",
    "이 옷은 색깔이 밝아서 마음에 들어요.",
]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_everyday_words(case):
    call, text, wanted = case.split("\t")
    if call == "morphemes":
        found = [f"{form}/{'MM' if tag[:2] == 'MM' else tag}" for form, tag in Analyzer().pos(text)]
    else:
        found = getattr(Analyzer(), call)(text)
    assert set(wanted.split()) <= set(found)


@pytest.mark.parametrize(("typos", "by_sound"), [(0.3, 0), (0, 0.9)])
def test_misspelled_text_gives_the_morphemes_of_clean_text(nlp, typos, by_sound):
    rng, same, total = random.Random(0), 0, 0
    for text in SENTENCES * 5:
        typed = " ".join(misspell(word, typos, by_sound, rng) for word in text.split())
        clean, doc = Analyzer().pos(text), nlp(typed)
        found = [morpheme for token in doc for morpheme in token._.morphemes]
        assert doc.text == typed
        same, total = same + sum(morpheme in found for morpheme in clean), total + len(clean)
    assert same > 0.92 * total


def test_a_name_stays_as_typed():
    assert Analyzer().pos("김재히 씨가 왔다")[0] == ("김재히", "NNP")


def test_analyses_are_ranked_and_agree_with_the_confidences():
    nlp = spacy_crf_ko.load(exclude=["crf_identifiers", "crf_ner"])
    analyses = Analyzer(nlp).analyses("걸었다", 200)
    probabilities = [probability for _, probability in analyses]
    assert analyses[0][0] == Analyzer(nlp).pos("걸었다")
    assert {pairs[0][0] for pairs, _ in analyses[:2]} == {"걷", "걸"}
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1, abs=0.01)
    of_best_stem = sum(probability for pairs, probability in analyses if pairs[0] == analyses[0][0][0])
    assert nlp("걸었다")[0]._.confidence == pytest.approx(of_best_stem, abs=0.02)
    assert Analyzer(nlp).analyses(["", "책"], 1) == [
        [([], 1)],
        [([("책", "NNG")], pytest.approx(1, abs=0.1))],
    ]


def test_a_model_of_syllables_ranks_too():
    analyzer = Analyzer(Path(__file__).parents[1] / "released/format-1/model")
    (best, first), (_, second) = analyzer.analyses("책을 읽었다", 2)
    assert best == analyzer.pos("책을 읽었다")
    assert 1 >= first >= second > 0


@pytest.mark.parametrize(("text", "n"), [("책", 0), ("책", 2.5), ("책 " * 5000, 2)], ids=["0", "2.5", "long"])
def test_analyses_refuses(text, n):
    with pytest.raises(InputError):
        Analyzer().analyses(text, n)


def all_paths(nodes, start, end):
    if start == end:
        yield []
    for index in np.flatnonzero(nodes["start"][1:] == start) + 1:
        yield from ([index, *rest] for rest in all_paths(nodes, nodes["end"][index], end))


@pytest.mark.parametrize(
    ("word", "gold"),
    [
        ("간다", "가/VV ㄴ다/EF"),
        ("걸어", "걷/VV 어/EC"),
        ("머거", "먹/VV 어/EF"),
        ("산", "살/VV ?"),
        ("책", "밥/NNG"),
    ],
)
def test_the_right_nodes_are_those_of_the_paths_that_spell_the_gold(nlp, word, gold):
    decoder, units = nlp.get_pipe("crf_morph").decoder, Units.of(analyse(word))
    morphemes = [ANYTHING if item == "?" else tuple(item.split("/")) for item in gold.split()]
    nodes, _, _, verdicts = decoder.judged(units, [[Word(0, len(word), morphemes)]])
    wanted, right = [neutral(*m) for m in morphemes if m != ANYTHING], set()
    for path in all_paths(nodes, 0, len(word) * SLOTS):
        parts = [
            neutral(form or word[node["start"] // SLOTS : node["stop"]], tag)
            for node in nodes[path]
            for entry in (node["head"], node["tail"])
            if entry
            for form, tag in decoder.model.words.morphemes_of(entry)
        ]
        if parts == wanted or (ANYTHING in morphemes and parts[:1] == wanted and parts[1:]):
            right.update(path if parts != wanted or ANYTHING not in morphemes else ())
    assert set(np.flatnonzero(verdicts >= POSSIBLE)) == right
    assert (verdicts[1:] == UNKNOWN).all() == (word == "책")


def test_a_word_lattice_learns_a_corpus_and_survives_saving(sample, tmp_path, hard_texts):
    fix_random_seed(0)
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe(
        "crf_morph", config={"model": {"@architectures": "spacy_crf_ko.Words.v1", "learn_rate": 0.3}}
    )
    examples = [record_example(nlp, record) for record in read_records(sample / "morph-train.tsv")]
    nlp.config["initialize"]["components"] = {"crf_morph": {"min_count": 1}}
    nlp.initialize(lambda: examples)
    assert nlp.evaluate(examples)["morpheme_f"] < 0.9
    for batch in minibatch(examples * 5, 16):
        nlp.update(batch, drop=0.1)
    finish_pipeline(nlp, examples, [], 0)
    nlp.to_disk(tmp_path)
    for copy in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert copy.evaluate(examples)["morpheme_f"] > 0.98
    assert [doc.text for doc in nlp.pipe(hard_texts)] == hard_texts


def test_the_bundled_model_learns_a_new_word_and_refuses_a_foreign_tag():
    nlp = spacy_crf_ko.load(exclude=["crf_identifiers", "crf_ner", "crf_spacer"])

    def example(tag):
        return record_example(nlp, Record("뽀글랑은", words=[Word(0, 4, (("뽀글랑", tag), ("은", "JX")))]))

    tag = "NNG" if nlp("뽀글랑은")[0].tag_ == "NNP" else "NNP"
    for _ in range(20):
        nlp.update([example(tag)])
    assert nlp("뽀글랑은")[0]._.morphemes == [("뽀글랑", tag)]
    assert nlp.update([example("NA")])["crf_morph"] == pytest.approx(0, abs=1e-3)
    with pytest.raises(InputError, match="ncn"):
        nlp.update([example("ncn")])
