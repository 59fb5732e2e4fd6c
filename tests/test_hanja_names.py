"""scripts/hanja_names.py"""

import random

from hanja_names import in_hanja, with_plain_hanja

from spacy_crf_ko.formats import Entity, Record


def test_particles_agree_with_the_hanja_and_later_entities_move():
    record = Record(
        "검찰은, 청와대가 3일 답했다", [Entity(0, 2, "OG"), Entity(5, 8, "OG"), Entity(10, 12, "DT")]
    )
    (made,) = in_hanja([record, Record("수원에 갔다", [Entity(0, 2, "LC")])], random.Random(0))
    assert made.text == "檢은, 靑이 3일 답했다"
    assert [made.text[start:end] for start, end, _ in made.entities] == ["檢", "靑", "3일"]


def test_only_the_ordinary_word_becomes_plain_hanja():
    records = [Record("한 중 회담 중이던 중학생", [Entity(2, 3, "OG")]), Record("회담 중단", [])]
    assert [record.text for record in with_plain_hanja(records)] == ["한 중 회담 中이던 중학생"]
