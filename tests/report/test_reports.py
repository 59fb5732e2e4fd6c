import json
import random
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import spacy
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2
from sklearn.metrics import f1_score

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import Entity, Record, read_records
from spacy_crf_ko.report.evaluation import evaluate
from spacy_crf_ko.report.inspection import explain, strongest_features, transition_matrix
from spacy_crf_ko.report.naming import FeatureNames
from spacy_crf_ko.report.pages import render_page
from spacy_crf_ko.training.trainer import Trainer

CORPUS = Path(__file__).parents[2] / "corpus"
TRAIN, DEV = (read_records(CORPUS / name) for name in ("ner-train.tsv", "ner-dev.tsv"))


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy_crf_ko.blank()
    Trainer(nlp, max_epochs=3).train(TRAIN[:40], TRAIN[40:70])  # weak, so that it errs
    return nlp


def bio(text, entities):
    tags = ["O"] * len(text)
    for start, end, label in entities:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return [tag for tag, character in zip(tags, text, strict=True) if character != " "]


def test_scores_agree_with_seqeval_and_scikit_learn(nlp):
    report = evaluate(nlp, DEV)["entities"]
    gold = [bio(r.text, r.entities) for r in DEV]
    found = [bio(r.text, [(e.start_char, e.end_char, e.label_) for e in nlp(r.text).ents]) for r in DEV]
    expected = classification_report(
        gold, found, mode="strict", scheme=IOB2, output_dict=True, zero_division=0
    )
    assert 0.3 < report["f"] < 0.95
    for label, scores in [*report["per_type"].items(), ("micro avg", report)]:
        assert [scores[key] for key in ("p", "r", "f", "support")] == pytest.approx(
            list(expected[label].values())
        )
    assert report["macro_f"] == pytest.approx(expected["macro avg"]["f1-score"])
    assert report["character_f"] == pytest.approx(
        f1_score(np.concatenate(gold), np.concatenate(found), average="macro")
    )
    assert json.loads(json.dumps(report))["errors"] == report["errors"]


def test_the_threshold_table_foretells_the_setting(nlp, monkeypatch):
    row = next(row for row in evaluate(nlp, DEV)["entities"]["thresholds"] if row["threshold"] == 0.7)
    monkeypatch.setattr(nlp.get_pipe("crf_ner"), "threshold", 0.7)
    report = evaluate(nlp, DEV)["entities"]
    assert (report["p"], report["r"]) == pytest.approx((row["p"], row["r"]))


@pytest.fixture
def ruler():
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": word} for word in "abcd"])
    return nlp


def test_each_kind_of_error_is_told_apart(ruler):
    gold = [Entity(0, 1, "X"), Entity(2, 5, "X"), Entity(6, 7, "Y"), Entity(10, 11, "Y")]
    report = evaluate(ruler, [Record("a b z c d e", gold)])["entities"]
    assert [(e["kind"], (e["gold"] or e["predicted"])["start"]) for e in report["errors"]] == [
        ("boundary", 2),
        ("type", 6),
        ("missed", 10),
        ("spurious", 8),
    ]
    assert report["confusions"] == {"X": {"X": 1}, "Y": {"X": 1, "(none)": 1}, "(none)": {"X": 1}}


def test_character_f1_averages_over_the_labels_of_the_data(ruler):
    report = evaluate(ruler, [Record("a e f", [Entity(2, 3, "Y")])])["entities"]
    gold, found = ["O", "B-Y", "O"], ["B-X", "O", "O"]
    assert report["character_f"] == f1_score(gold, found, labels=["O", "B-Y"], average="macro")


def test_what_partial_labels_leave_unknown_is_not_an_error(ruler):
    report = evaluate(ruler, [Record("a e", [Entity(2, 3, "Y")], complete_labels=("Y",))])["entities"]
    assert [error["kind"] for error in report["errors"]] == ["missed"]
    with pytest.raises(InputError, match="no annotations"):
        evaluate(ruler, [Record("a")])


def test_a_users_text_stays_text_in_the_pages(nlp):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "link")
            assert not {"src", "href"} & dict(attributes).keys()

    text = "<img src=x> 서울 <script>"
    records = [*DEV, Record(text, [Entity(0, 11, "<img>")], origin='"><img>')]
    ner = nlp.get_pipe("crf_ner")
    parts = {
        "tags": ner.tags,
        "matrix": transition_matrix(ner),
        "explanations": explain(nlp, ner, text),
        "top": 99,
    }
    features = strongest_features(nlp, ner, [text], 99)
    for page in (
        render_page("evaluation", subject=text, report=evaluate(nlp, records)),
        render_page("inspection", subject=text, text=text, features=features, **parts),
    ):
        Tags().feed(page)
        assert "&lt;img src=x&gt;" in page


def test_evidence_adds_up_to_the_odds_between_the_readings(nlp):
    ner = nlp.get_pipe("crf_ner")
    for record in random.Random(0).sample(DEV, 8):
        explanations = explain(nlp, ner, record.text)
        chosen = [e.chosen for e in explanations if e.chosen.label]
        assert [(c.text, c.label, pytest.approx(c.probability, abs=1e-4)) for c in chosen] == [
            (e.text, e.label_, e._.confidence) for e in nlp(record.text).ents
        ]
        for explanation in explanations:
            assert "(neural emitter)" not in dict(explanation.evidence)
            assert sum(weight for _, weight in explanation.evidence) == pytest.approx(
                explanation.margin, abs=1e-3
            )
            assert explanation.margin > 0
            assert explanation.chosen.probability + explanation.runner_up.probability <= 1 + 1e-9
    (close,) = explain(nlp, ner, "한국에서 사과를 샀다")
    assert close.chosen.probability + close.runner_up.probability <= 1 + 1e-9
    units = ner.units([nlp.make_doc("부산")])
    best, second = ner.chain().nbest(ner.constrained_scores(units), units.offsets, 2)[0]
    assert explain(nlp, ner, "부산")[0].margin == pytest.approx(best.score - second.score, abs=1e-3)


def test_names_and_hashes_go_one_to_one(nlp):
    ner = nlp.get_pipe("crf_ner")
    shim, pairs = feature_shims(ner.model)[0], set()
    for record in DEV[:6]:
        units = shim.described(ner.units([nlp.make_doc(record.text)]))
        names = FeatureNames(units, ner.cfg["binding"])
        for (template, unit), key in np.ndenumerate(shim.keys(units, 0, len(units))):
            pairs.add((names.name(shim.templates[template], unit), key))
    assert len(pairs) == len({key for _, key in pairs}) == len({name for name, _ in pairs})
    assert not [name for name, _ in pairs if "=#" in name]
    assert "form=삼성전자 tag=NNP place=first word_place=first" in dict(pairs)


def test_a_long_text_does_not_misname_the_features_of_its_neighbours(nlp):
    ner, long = nlp.get_pipe("crf_ner"), "날씨가 좋다. " * 3000
    between = strongest_features(nlp, ner, ["사과", long, "김민수는 부산에 산다."], 5)
    assert between == strongest_features(nlp, ner, [long, "사과", "김민수는 부산에 산다."], 5)


def test_the_strongest_features_are_those_of_a_search_through_every_unit(nlp):
    ner, texts = nlp.get_pipe("crf_ner"), [record.text for record in TRAIN[:10]]
    columns, gains = [i for i, tag in enumerate(ner.tags) if tag.endswith("-LC")], {}
    for shim in feature_shims(ner.model):
        for text in texts:
            units = shim.described(ner.units([nlp.make_doc(text)]))
            names, rows = (
                FeatureNames(units, ner.cfg["binding"]),
                shim.table.rows(shim.keys(units, 0, len(units))),
            )
            for (template, unit), gain in np.ndenumerate(rows[..., columns].max(axis=2) - rows[..., 0]):
                gains[names.name(shim.templates[template], unit)] = gain
    found = strongest_features(nlp, ner, texts, 10)["LC"]
    assert [feature.weight for feature in found] == pytest.approx(sorted(gains.values(), reverse=True)[:10])
    assert [feature.weight for feature in found] == pytest.approx([gains[feature.name] for feature in found])
    assert max(gain for name, gain in gains.items() if "sense=지명" in name) > 0
