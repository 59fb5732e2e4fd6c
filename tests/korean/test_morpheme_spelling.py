import importlib.util

import pytest

from spacy_crf_ko.formats import read_records
from spacy_crf_ko.korean.conjugation import stem_shapes
from spacy_crf_ko.korean.conventions import neutral
from spacy_crf_ko.korean.spelling import join_pieces, spell


def morphemes(text):
    return tuple(tuple(item.split("/")) for item in text.split())


def restore(word, labels):
    return join_pieces(
        (label.continues, label.pieces if label.char else [(char, label.pieces[0][1])])
        for char, label in zip(word, labels, strict=True)
    )


@pytest.mark.parametrize(
    ("word", "analysis", "tokens"),
    [
        ("흘렸다", "흘리/VV 었/EP 다/EF", "흘렸 다"),
        ("감사합니다", "감사/NNG 하/XSV ㅂ니다/EF", "감사 합니다"),
        ("가서", "가/VV 아서/EC", "가서"),
        ("나무다", "나무/NNG 이/VCP 다/EF", "나무 다"),
        ("도우면", "돕/VV 면/EC", "도우 면"),
        ("몰랐던", "모르/VV 았/EP 던/ETM", "몰랐 던"),
        ("그게", "그것/NP 이/JKS", "그게"),
    ],
)
def test_labels_spell_the_morphemes(word, analysis, tokens):
    labels = spell(word, morphemes(analysis))
    assert restore(word, labels) == morphemes(analysis)
    assert (
        "".join(" " * (not label.continues) + c for c, label in zip(word, labels, strict=True)).strip()
        == tokens
    )


def test_morphemes_of_another_word_do_not_fit():
    assert spell("ABC", morphemes("사과/NNG")) is None
    assert spell("파즐", morphemes("파즐/NF")) is None


def test_nearly_all_of_klue_is_restored_exactly(data):
    words = [
        (r.text[w.start : w.end], w.morphemes)
        for r in read_records(data / "klue-dp/train.tsv")
        for w in r.words
    ]
    restored = [bool(spell(*word)) and restore(word[0], spell(*word)) == word[1] for word in words]
    assert sum(restored) > 0.995 * len(words)


def test_neutral_spelling_agrees_with_the_reference_scorer(data):
    spec = importlib.util.spec_from_file_location("reference", data.parent / "score_morphemes.py")
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)
    records = read_records(data / "klue-dp/train.tsv") + read_records(data / "ud-korean-gsd/dev.conllu")
    for morpheme in {m for record in records for word in record.words for m in word.morphemes}:
        assert neutral(*morpheme) == reference.neutral(*morpheme)


@pytest.mark.parametrize(
    ("stem", "shapes"),
    [
        ("흘리", "흘린/ㄴ 흘립/ㅂ 흘려/어 흘렸/었"),
        ("모르", "몰라/아 몰랐/았 모를/ㄹ"),
        ("예쁘", "예뻐/어 예쁜/ㄴ"),
        ("귀엽", "귀엽/ 귀여우/ 귀여운/ㄴ 귀여웠/었"),
        ("만들", "만드/ 만든/ㄴ 만듭/ㅂ"),
        ("깨닫", "깨달/"),
        ("파랗", "파란/ㄴ 파래/아"),
        ("힙하", "힙해/여 힙했/였"),
    ],
)
def test_stem_shapes(stem, shapes):
    assert set(morphemes(shapes)) <= set(stem_shapes(stem))
