import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Entity, Record, read_records, write_records
from spacy_crf_ko.report.evaluation import evaluate
from spacy_crf_ko.training.corpora import read_corpus, write_docbin
from spacy_crf_ko.training.picking import pick_sentences
from spacy_crf_ko.training.swapping import swap_names
from spacy_crf_ko.training.trainer import Trainer, split_validation
from spacy_crf_ko.training.validation import count_near_copies
from spacy_crf_ko.training.weak import Patterns, label_weakly

CORPUS = Path(__file__).parents[2] / "corpus"
TRAIN, DEV, RAW = (read_records(CORPUS / name) for name in ("ner-train.tsv", "ner-dev.tsv", "raw.txt"))
OTHERS = {"PS", "LC", "OG", "DT", "QT"}


def keeping(labels):
    return [replace(r, entities=[e for e in r.entities if e.label in labels]) for r in TRAIN]


def trained(records, nlp=None, dev=(), **options):
    nlp = nlp or spacy_crf_ko.blank()
    Trainer(nlp, **{"max_epochs": 5, **options}).train(records, dev)
    return nlp


def test_validation_is_a_tenth_and_shares_no_text_with_training():
    train, dev = split_validation(TRAIN + [replace(r, text=r.text + " ") for r in TRAIN])
    assert (len(train), len(dev)) == (270, 30)
    assert not {r.text.strip() for r in train} & {r.text.strip() for r in dev}


def test_training_stops_early_calibrates_and_repeats_itself():
    first, second = (trained(TRAIN, dev=DEV, max_epochs=100) for _ in range(2))
    assert first.meta["training"]["crf_ner"]["epochs"] < 30
    assert first.meta["performance"]["ents_f"] > 0.75
    assert first.get_pipe("crf_ner").cfg["platt"] not in (None, [1.0, 0.0])
    assert first.get_pipe("crf_ner").to_bytes() == second.get_pipe("crf_ner").to_bytes()


def entities(nlp, records):
    docs = nlp.pipe(record.text for record in records)
    return {
        (i, e.start_char, e.end_char, e.label_, e._.confidence) for i, d in enumerate(docs) for e in d.ents
    }


def test_a_new_label_is_learned_as_from_nothing_and_leaves_the_rest_alone():
    nlp = trained(keeping(OTHERS))
    before = entities(nlp, DEV)
    after = entities(trained(keeping({"TI"}), nlp), DEV)
    times = {entity for entity in after if entity[3] == "TI"}
    assert times == entities(trained(keeping({"TI"})), DEV)
    assert after - times == {
        e for e in before if not any(t[0] == e[0] and t[1] < e[2] and e[1] < t[2] for t in times)
    }
    assert evaluate(nlp, DEV)["entities"]["per_type"]["TI"]["f"] > 0.7


@pytest.mark.parametrize("dev", [(), DEV])
def test_adapting_a_label_of_the_base_keeps_its_scores_for_the_others(dev):
    nlp = trained(TRAIN[:40])
    ner = nlp.get_pipe("crf_ner")
    units = ner.units([nlp.make_doc(record.text) for record in DEV])
    before = ner.emit(units)
    dev = [replace(r, entities=[e for e in r.entities if e.label == "TI"]) for r in dev]
    trained(keeping({"TI"}), nlp, dev, learns_dev=True)
    changed = ~np.isclose(ner.emit(units), before, atol=1e-4).all(axis=0)
    assert nlp.pipe_names == ["crf_ner"]
    assert not ner.frozen_tags
    assert {tag[2:] for tag in np.array(ner.tags)[changed]} == {"TI"}


def test_a_few_sentences_leave_the_bundled_model_good_on_other_text():
    nlp, other = spacy_crf_ko.load(exclude=["crf_morph"]), read_records(CORPUS / "genres-dev.txt")
    ner, before = nlp.get_pipe("crf_ner"), evaluate(nlp, other)["entities"]["f"]
    transitions, calibration = ner.transitions.scores.copy(), (ner.cfg["temperature"], ner.cfg["platt"])
    trained(TRAIN, nlp, DEV)
    np.testing.assert_array_equal(ner.transitions.scores, transitions)
    assert (ner.cfg["temperature"], ner.cfg["platt"]) == calibration
    assert evaluate(nlp, other)["entities"]["f"] > before - 0.01


def test_templates_and_a_list_teach_a_label_that_holds_up_on_other_text():
    chance, said = random.Random(0), []
    drugs = (CORPUS / "drugs-list.txt").read_text("utf-8").split()
    templates = read_records(CORPUS / "drugs-train.txt") * 13
    train, dev = split_validation([swap_names(r, lambda *_: chance.choice(drugs[:30])) for r in templates])
    nlp = trained(train, dev=dev, max_epochs=10, words={"DRUG": drugs}, say=said.append)
    assert evaluate(nlp, read_records(CORPUS / "drugs-test.txt"))["entities"]["f"] > 0.8
    assert len(entities(nlp, RAW + TRAIN)) <= 5
    assert nlp("창고에 로페라미드").ents[0].text == "로페라미드"  # which only the list has
    assert any("near copies" in line for line in said)
    assert any(re.match(r"Of [1-9]\d* validation entities that training never saw", line) for line in said)


def test_held_out_names_are_learned_once_the_scores_and_calibration_are_settled():
    names = ["쀍뺙", "쿫퉵", "즼흫"]
    dev = DEV + [Record(f"{name} 때문에 늦었다.", [Entity(0, 2, "OG")]) for name in names] * 3
    scored, last = (trained(TRAIN, dev=dev, learns_dev=learns) for learns in (False, True))
    assert last.meta["performance"] == scored.meta["performance"]
    assert last.get_pipe("crf_ner").cfg["platt"] == scored.get_pipe("crf_ner").cfg["platt"]
    before, after = (
        [[(e.text, e.label_) for e in nlp(f"{name} 때문에 늦었다.").ents] for name in names]
        for nlp in (scored, last)
    )
    assert before != after == [[(name, "OG")] for name in names]


def test_varied_text_is_not_called_near_copies():
    assert count_near_copies(TRAIN, DEV) <= 2


def test_complete_data_teaches_a_base_that_a_label_is_absent():
    nlp = trained(keeping({"TI"}), trained(keeping(OTHERS)), complete=True)
    assert evaluate(nlp, TRAIN)["entities"]["per_type"]["PS"]["r"] < 0.1


def test_spacys_own_way_to_add_a_label_works():
    nlp = trained(keeping(OTHERS))
    nlp.get_pipe("crf_ner").add_label("TI")
    optimizer = nlp.resume_training()
    examples = [spacy_crf_ko.make_example(nlp, r.text, r.entities, ["TI"]) for r in keeping({"TI"})]
    for start in list(range(0, 150, 15)) * 4:
        nlp.update(examples[start : start + 15], sgd=optimizer)
    scores = evaluate(nlp, DEV)["entities"]["per_type"]
    assert min(scores["TI"]["f"], scores["PS"]["f"]) > 0.6


def test_data_that_cannot_teach_is_refused():
    with pytest.raises(InputError, match="marks no entities"):
        trained(RAW)
    with pytest.raises(InputError, match="all partial"):
        trained([replace(record, complete_labels=()) for record in TRAIN])


def weakly(tmp_path, name, content, texts):
    (tmp_path / name).write_text(content, "utf-8")
    nlp = spacy_crf_ko.blank()
    return label_weakly(nlp, [Record(text) for text in texts], Patterns(nlp, [tmp_path / name]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "서울\tLC\n경기도 성남시\tLC\n"),
        ("a.csv", "\ufeffword,label\r\n서울, LC \r\n,\r\n경기도  성남시,LC\r\n"),
        ("lc.txt", "서울\n\n경기도 성남시\n"),
        (
            "a.jsonl",
            '{"label": "LC", "pattern": [{"TEXT": "서울"}]}\n{"label": "LC", "pattern": "경기도 성남시"}',
        ),
    ],
)
def test_matches_are_entities_and_what_resembles_them_is_unknown(tmp_path, name, content):
    [record] = weakly(tmp_path, name, content, ["서울에서 경기도 성남시와 부산을 거쳐 왔다"])
    assert record.entities == [(0, 2, "LC"), (5, 12, "LC")]
    assert [record.text[start:end] for start, end in record.outside] == ["에서", "와", "을 거쳐 왔다"]


def test_ambiguous_matches_and_parts_of_compounds_are_unknown(tmp_path):
    [record] = weakly(tmp_path, "a.tsv", "한국\tLC\n한국\tOG\n서울\tLC\n", ["한국은 서울본부를 서울에 둔다"])
    assert record.entities == [(10, 12, "LC")]
    assert [record.text[start:end] for start, end in record.outside] == ["은", "를", "에 둔다"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "서울\tLC\n부산\n대구\tLC", "a.tsv:2: expected a word"),
        ("a.jsonl", '{"label": "X", "pattern": [{"TXET": "가"}]}', "a.jsonl:1"),
        ("a.jsonl", '{"label": "X", "pattern": [{"POS": "NOUN"}]}', "does not set"),
        ("a.tsv", "평양\tLC", "No word or pattern matches"),
    ],
)
def test_faulty_lists_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        weakly(tmp_path, name, content, ["서울에 간다"])


def test_a_word_list_teaches_names_that_it_lacks(tmp_path):
    places = sorted({r.text[s:e] for r in TRAIN for s, e, label in r.entities if label == "LC"} - {"부산"})
    records = weakly(tmp_path, "LC.txt", "\n".join(places), [record.text for record in TRAIN + RAW])
    assert [e.text for e in trained(records)("친구는 부산에서 밥을 먹었다.").ents] == ["부산"]


def test_docbin_and_jsonl_keep_every_layer(tmp_path):
    partial = Record("서울에 간 김민준", [Entity(0, 2, "LC")], complete_labels=("LC",), outside=((2, 5),))
    records = [*DEV, *read_records(CORPUS / "morph-dev.tsv"), partial, Record("모름")]
    write_docbin(records, tmp_path / "a.spacy")
    write_records(records, tmp_path / "b.jsonl")
    assert read_corpus([tmp_path]) == records * 2
    (tmp_path / "a.spacy").write_bytes(b"not one")
    with pytest.raises(InputError, match="not a DocBin"):
        read_corpus([tmp_path])


def test_picking_prefers_doubt_and_skips_repeats_and_what_is_done():
    nlp = trained(TRAIN, dev=DEV)
    doubtful, dull = "쿠르츠바일과 넥스트랩스가 브르타뉴에 갔다.", "밥을 먹었다."
    texts = [f"{dull} {doubtful}", doubtful, TRAIN[0].text]
    picked = pick_sentences(nlp, nlp.get_pipe("crf_ner"), texts, 5, TRAIN)
    assert [record.text for record in picked] == [doubtful, dull]
    assert picked[0].entities == [(e.start_char, e.end_char, e.label_) for e in nlp(doubtful).ents]
