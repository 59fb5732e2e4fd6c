import gzip
from itertools import pairwise

import pytest

from spacy_crf_ko import Analyzer
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.korean.conjugation import known_shapes
from spacy_crf_ko.korean.joining import join_morphemes


def join(analysis):
    return join_morphemes(item.rpartition("/")[::2] for item in analysis.split())


@pytest.mark.parametrize(
    ("analysis", "text"),
    [
        ("걷/VV 었/EP 다/EF", "걸었다"),
        ("걷/VV-R 었/EP 다/EF", "걷었다"),
        ("돕/VV 어/EC 주/VX 시/EP 어요/EF", "도와 주세요"),
        ("춥/VA ㄴ/ETM 날/NNG 에/JKB ㄴ/JX", "추운 날엔"),
        ("짓/VV ㄹ/ETM 집/NNG 가/JKS", "지을 집이"),
        ("모르/VV 었/EP ㅂ니다/EF", "몰랐습니다"),
        ("하얗/VA 아/EC 지/VX 는다/EF", "하얘진다"),
        ("누렇/VA 었/EP 고/EC 그렇/VA 었/EP 다/EF", "누렜고 그랬다"),
        ("동트/VV 어/EC 아프/VA 어/EF", "동터 아파"),
        ("만들/VV 습니다/EF", "만듭니다"),
        ("살/VV 으면/EC 살/VV 음/ETN", "살면 삶"),
        ("먹/VV ㄴ다/EF", "먹는다"),
        ("공부/NNG 하/XSV 었/EP 어요/EF ./SF 쓰/VV 어/EF !/SF", "공부했어요. 써!"),
        ("나/NP 이/JKS 서울/NNP 으로/JKB 책/NNG 를/JKO 부산/NNP 로/JKB", "내가 서울로 책을 부산으로"),
        ("친구/NNG 이/VCP 었/EP 다/EF 학생/NNG 이/VCP 에요/EF", "친구였다 학생이에요"),
        ("5/SN km/SL 을/JKO 2/SN ㎏/SW 가/JKS 2/SN 천/NR 500/SN m/SL 으로/JKB", "5km를 2㎏이 2천500m로"),
        ("책/NNG 와는/JKB '/SS 산/NNG '/SS 이/VCP 었/EP 다/EF 물/NNG 예요/EF", "책과는 '산'이었다 물이에요"),
        ("푸/VV 어/EC 갖/VV 어/EC 뵙/VV 어요/EF", "퍼 가져 봬요"),
        ("먹/VV 었/EP ㄴ데/EC 아니/VCN 어요/EF 가/VV 았/EP 니/EC ?/SF", "먹었는데 아니에요 갔니?"),
        ("되/VV 었/EP 어요/EF 보/VV 았/EP 다/EF '/SS 해/NNG '/SS 이/VCP 라는/ETM", "됐어요 보았다 '해'라는"),
        ("3/SN 개/NNB 과/JC '/SS 달/NNG '/SS 는/JX", "3개와 '달'은"),
    ],
)
def test_joining(analysis, text):
    assert join(analysis) == text


def test_it_restores_most_gold_words(sample):
    words = [
        (record.text[word.start : word.end], word.morphemes)
        for record in read_records(sample / "morph-train.tsv")
        for word in record.words
    ]
    assert sum(join_morphemes(morphemes).replace(" ", "") == text for text, morphemes in words) > 0.96 * len(
        words
    )


def test_stems_conjugate_as_the_dictionary_says(data):
    with gzip.open(data / "krdict/words.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = [row for line in lines if (row := line.split("\t"))[1] in ("동사", "형용사")]
    fits = [
        form.startswith(tuple(shape for shape, _ in known_shapes(word[:-1], kind == "형용사")))
        for word, kind, _, forms, *_ in rows[::5]
        for form in filter(None, forms.split(","))
    ]
    assert sum(fits) > 0.995 * len(fits)


def test_the_analyzer_joins_pairs_or_strings():
    assert Analyzer().join([("걷", "VV"), ["었", "EP"], "다/EF"]) == "걸었다"
    assert Analyzer().join([]) == ""
    for wrong in ("걷/VV", [("걷",)], [("", "VV")], [None]):
        with pytest.raises(InputError, match="pairs"):
            Analyzer().join(wrong)


def test_any_morphemes_join(hard_texts):
    for tags in (("VV", "EF"), ("NNG", "JKS"), ("VCP", "EC"), ("SS", "JX"), ("EP", "EP")):
        for first, second in pairwise(hard_texts[1:200]):
            assert join_morphemes([(first, tags[0]), (second, tags[1])])
