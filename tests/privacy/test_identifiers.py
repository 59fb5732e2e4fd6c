import random
import unicodedata
from pathlib import Path

import pytest
import spacy

import spacy_crf_ko
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats.inline import parse_markup
from spacy_crf_ko.korean.analysis import analyse, analyse_all
from spacy_crf_ko.privacy import identifiers

LINES = Path(__file__).with_name("identifiers.txt").read_text("utf-8").splitlines()
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def find(text):
    return identifiers.find_identifiers(analyse(text)).get(0, [])


@pytest.mark.parametrize("line", LINES)
def test_finds_exactly_what_is_marked(line):
    text, marked = parse_markup(line)
    for retype in (str, lambda s: s.translate(FULL_WIDTH), lambda s: unicodedata.normalize("NFD", s)):
        typed = retype(text)
        found = [(typed[start:end], label) for start, end, label, _ in find(typed)]
        assert found == [(retype(text[start:end]), label) for start, end, label in marked]


def test_the_scan_hides_nothing_from_the_patterns(monkeypatch):
    rng = random.Random(0)
    words = [word for line in LINES for word in parse_markup(line)[0].split()]
    analysis = analyse_all([rng.choice([" ", " ", ""]).join(rng.choices(words, k=3)) for _ in range(3000)])
    gated = identifiers.find_identifiers(analysis)
    monkeypatch.setattr(identifiers, "_scan_texts", lambda *given: given[-1].fill(7) or 7)
    assert identifiers.find_identifiers(analysis) == gated


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("4111-1111-1111-1111", "4111-1111-1111-1112"),
        ("124-81-00998", "124-81-00997"),
        ("900101-1234568", "900101-1234567"),
    ],
)
def test_a_check_digit_raises_confidence(right, wrong):
    (sure,), (unsure,) = find(right), find(wrong)
    assert sure[:3] == unsure[:3]
    assert sure[3] > unsure[3]


@pytest.mark.parametrize("run", ["1", ".", "a", "a.", "1-", "a@"])
def test_long_runs_hide_nothing_after_them(run):
    text = run * 30_000 + " 번호 010-0000-1234"
    assert find(text)[-1][:3] == (len(text) - 13, len(text), "PHONE")


def test_component_respects_earlier_entities_and_survives_saving(tmp_path):
    nlp = spacy_crf_ko.blank()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "OG", "pattern": "1588-0000"}])
    nlp.add_pipe("crf_identifiers", config={"labels": ["PHONE"]})
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)("1588-0000 말고 010-0000-1234로, a@example.com")
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("1588-0000", "OG"), ("010-0000-1234", "PHONE")]
    assert doc.ents[1]._.confidence == 0.9


def test_unknown_label_is_refused():
    with pytest.raises(InputError, match="VISA"):
        spacy_crf_ko.blank().add_pipe("crf_identifiers", config={"labels": ["VISA"]})
