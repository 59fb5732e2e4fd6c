from collections import Counter
from itertools import count

import numpy as np
import pytest

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Entity, Record, read_records, write_records
from spacy_crf_ko.training.lessons import Lesson, LessonFile, lesson_loss, teach, write_lessons
from spacy_crf_ko.training.loop import Loop, Stage
from spacy_crf_ko.training.mixing import Mixture, Stream
from spacy_crf_ko.training.recipes import train_recipe

RECIPE = """
[paths]
shards = null
dev = null

[nlp]
lang = "ko"
pipeline = ["{0}"]
tokenizer = {{"@tokenizers": "spacy_crf_ko.MecabTokenizer.v1"}}

[components]

[components.{0}]
factory = "{0}"

[stages]

[stages.rough]
corpora = {{"shards": 1, "gold": 0.5}}
epochs = 2
dropout = 0.2

[stages.fine]
corpora = {{"gold": 2}}
learn_rate = 0.1
decay = true
features = 5000
"""


def test_a_mixture_reads_each_corpus_as_often_as_it_is_told_and_spreads_it_evenly():
    endless = Stream(lambda: count(1000), 300)
    mixture = Mixture(
        [(range(100), 2), (range(100, 200), 0.5), (endless, 1), ([], 1)], np.random.default_rng(0)
    )
    first, second = list(mixture), list(mixture)
    assert len(first) == len(mixture) == 550
    assert Counter(first + second) == {
        **dict.fromkeys(range(100), 4),
        **dict.fromkeys(range(100, 200), 1),
        **dict.fromkeys(range(1000, 1300), 2),
    }
    assert 120 < sum(item >= 1000 for item in first[:275]) < 180


def learner(records):
    nlp = spacy_crf_ko.blank()
    ner = nlp.add_pipe("crf_ner")
    ner.initialize(list, nlp=nlp, labels=["DT", "LC", "OG", "PS", "QT", "TI"])
    return Loop(nlp, "crf_ner", {"all": records})


def test_records_give_the_loss_that_their_examples_give(sample):
    gold = read_records(sample / "ner-dev.tsv")
    partial = Record("서울에 간 김민준", [Entity(0, 2, "LC")], complete_labels=("LC",), outside=((2, 5),))
    loop = learner(gold)
    loop.run(Stage({"all": 1}))
    for batch in (gold, [partial]):
        assert loop.learn(batch, 0) == pytest.approx(loop.learn(list(loop.examples(batch)), 0))


def lessons_of(teacher, records):
    return teach(teacher.pipe, records, [teacher.nlp.make_doc(record.text) for record in records])


def test_a_teacher_alone_teaches_raw_text(sample, tmp_path):
    gold = read_records(sample / "ner-train.tsv")
    teacher = learner(gold)
    teacher.run(Stage({"all": 1}, 4))
    write_lessons(lessons_of(teacher, [Record(record.text) for record in gold]), tmp_path / "raw.lessons")
    student = learner(LessonFile(tmp_path / "raw.lessons"))
    student.run(Stage({"all": 1}, 4))
    assert student.score(gold)["ents_f"] > 0.9


def test_a_lesson_without_doubt_has_the_gradient_of_its_record(sample):
    gold = read_records(sample / "ner-dev.tsv")
    loop = learner(gold)
    loop.run(Stage({"all": 1}))
    units = loop.pipe.units([loop.nlp.make_doc(record.text) for record in gold])
    scores = loop.pipe.emit(units)
    found = lesson_loss(loop.pipe, lessons_of(loop, gold), units, scores)
    for ours, exact in zip(found[1:], loop.pipe.record_loss(gold, units, scores)[1:], strict=True):
        np.testing.assert_allclose(ours, exact, atol=1e-2)


def test_a_model_has_next_to_nothing_to_learn_from_itself(sample):
    loop = learner(read_records(sample / "ner-train.tsv"))
    loop.run(Stage({"all": 1}, 4))
    loop.pipe.margin, loop.pipe.cfg["temperature"] = 0.0, 1.0
    unseen = read_records(sample / "ner-dev.tsv")
    own = lessons_of(loop, [Record(record.text) for record in unseen])
    units = loop.pipe.units([loop.nlp.make_doc(record.text) for record in unseen])
    gradients = (
        lesson_loss(loop.pipe, x, units, loop.pipe.emit(units)) for x in (own, lessons_of(loop, unseen))
    )
    from_itself, from_gold = (np.abs(loss.d_scores).max() for loss in gradients)
    assert from_itself < 0.15 and from_gold > 0.9


def test_lessons_are_not_mixed_with_records():
    with pytest.raises(InputError, match="stage of their own"):
        learner([]).learn([Lesson("비가 온다"), Record("비가 온다", [])], 0)


def test_a_stream_that_is_used_up_is_refused():
    once = iter(range(5))
    with pytest.raises(InputError, match="start anew"):
        list(Mixture([(Stream(lambda: once, 5), 2)], np.random.default_rng(0)))


@pytest.mark.parametrize(("component", "score"), [("crf_ner", "ents_f"), ("crf_spacer", "spacing_f")])
def test_a_recipe_runs_its_stages_on_files_and_given_corpora(component, score, sample, tmp_path):
    gold = read_records(sample / "ner-train.tsv")
    (tmp_path / "shards").mkdir()
    for start in (0, 75):
        write_records(gold[start : start + 75], tmp_path / f"shards/{start}.jsonl")
    (tmp_path / "recipe.cfg").write_text(RECIPE.format(component))
    paths = {"paths.shards": str(tmp_path / "shards"), "paths.dev": str(sample / "ner-dev.tsv")}
    said = []
    nlp = train_recipe(tmp_path / "recipe.cfg", {"gold": gold}, paths, said.append)
    assert [line.split("  ")[0] for line in said] == ["rough: epoch 1", "rough: epoch 2", "fine: epoch 1"]
    assert nlp.meta["performance"][score] > 0.65
    pipe = nlp.get_pipe(component)
    assert feature_shims(pipe.model)[0].table.index.size <= 5000

    before = pipe.transitions.scores.copy()
    Loop(nlp, component, {"gold": gold}).run(Stage({"gold": 0.3}, fixed_transitions=True))
    assert (pipe.transitions.scores == before).all()
    with pytest.raises(InputError, match="no corpus has that name"):
        Loop(nlp, component, {}).run(Stage({"gold": 1}))
