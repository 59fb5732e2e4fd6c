import pickle
import unicodedata

import joblib
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import spacy_crf_ko
from spacy_crf_ko import Analyzer
from spacy_crf_ko.errors import InputError
from spacy_crf_ko.korean.headwords import find_headwords
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING
from spacy_crf_ko.search.terms import find_nouns, find_terms

TEXTS = ["학생들이 학교에서 책을 읽었다.", "", " \n", "ＬＧ전자가  새 TV를 만들었다"]


def pieces(analysis):
    result, start = [], 0
    for word in analysis.split():
        for morpheme in word.split("+"):
            form, tag = morpheme.split("/")
            result.append((form, tag, start, start + len(form)))
            start += len(form)
        start += 1
    return result


@pytest.mark.parametrize(
    ("analysis", "nouns", "terms"),
    [
        ("비/XPN+대면/NNG 2/SN+차/NNB+전지/NNG", "비대면 2차전지", "비대면 대면 2차전지 전지"),
        ("가능/NNG+성/XSN+을/JKO 학생/NNG+들/XSN", "가능성 학생", "가능성 가능 학생"),
        ("인공/NNG+지능/NNG+학회/NNG", "인공 지능 학회", "인공지능학회 인공지능 인공 지능학회 지능 학회"),
        ("코로나/NNG+19/SN 3/SN+명/NNB 것/NNB", "코로나19", "코로나19 코로나 3명"),
        ("삼성전자/NNP+가/JKS 책/NNG+읽/VV+다/EF", "삼성전자 책", "삼성전자 삼성 전자 책 읽다"),
        ("해리/NNP 포터/NNP", "해리 포터", "해리포터 해리 포터"),
        ("판교/NNP 역/NNG", "판교 역", "판교역 판교 역"),
        ("YouTube/SL", "", "youtube you tube"),
    ],
)
def test_words_from_morphemes(analysis, nouns, terms):
    assert find_nouns(pieces(analysis)) == nouns.split()
    assert [term.text for term in find_terms(pieces(analysis), DEFAULT_BINDING)] == terms.split()


def test_a_place_is_found_without_its_last_word():
    assert "뽀글랑스카야" in [term.text for term in find_terms(pieces("뽀글랑스카야역/NNP"), DEFAULT_BINDING)]


def test_same_morphemes_as_the_pipeline_alone_or_in_a_list():
    nlp, analyzer = spacy_crf_ko.load(exclude=["crf_identifiers", "crf_ner"]), Analyzer()
    expected = [[tuple(m) for token in nlp(text) for m in token._.morphemes] for text in TEXTS]
    assert analyzer.pos(TEXTS) == [analyzer.pos(text) for text in TEXTS] == expected
    assert analyzer.morphs(iter(TEXTS)) == [[form for form, _ in pairs] for pairs in expected]
    assert analyzer.nouns(TEXTS[0]) == ["학생", "학교", "책"]
    assert analyzer.terms([]) == []


def test_terms_filters_and_offsets():
    terms = Analyzer().terms
    assert terms(TEXTS[0]) == ["학생", "학교", "책", "읽다"]
    assert terms(TEXTS[0], tags=["V"]) == ["읽다"]
    assert terms("새 TV를 만들었다", stop_words=["ＴＶ"]) == ["만들다"]
    text = unicodedata.normalize("NFD", "학교의 ＴＶ")
    assert [(t.text, text[t.start : t.end]) for t in terms(text, offsets=True)] == [
        ("학교", text[:5]),
        ("tv", "ＴＶ"),
    ]


def test_user_words_stay_with_their_analyzer_and_its_small_pickle():
    analyzer, word = Analyzer(), "갔다가왔다"
    analyzer.add_word(word)
    pickled = pickle.dumps(analyzer)
    assert len(pickled) < 1000
    assert pickle.loads(pickled).nouns(f"{word}는 좋다") == [word]
    assert Analyzer().nouns(f"{word}는 좋다") == []


def test_shares_a_pipelines_words():
    nlp = spacy_crf_ko.load(exclude=["crf_ner"])
    analyzer = Analyzer(nlp)
    nlp.get_pipe("crf_morph").add_word("갔다가왔다")
    assert analyzer.nouns("갔다가왔다는 좋다") == ["갔다가왔다"]


def test_vectorizer_in_another_process():
    vectorizer = TfidfVectorizer(analyzer=Analyzer().terms)
    (fitted,) = joblib.Parallel(n_jobs=2)([joblib.delayed(vectorizer.fit)(TEXTS[:1])])
    assert sorted(fitted.vocabulary_) == ["읽다", "책", "학교", "학생"]


def test_clear_errors():
    with pytest.raises(InputError, match="Text 2 is float"):
        Analyzer().nouns(["학교", float("nan")])
    with pytest.raises(InputError, match="crf_morph"):
        Analyzer(spacy_crf_ko.blank())


def test_a_long_text_keeps_its_place_in_a_list():
    nouns = Analyzer().nouns(["사과", "날씨가 좋다. " * 2000, "학교"])
    assert [found[0] for found in nouns] == ["사과", "날씨", "학교"]


@pytest.mark.parametrize(
    ("analysis", "words"),
    [
        ("밤새/MAG 공부/NNG+하/XSV+였/EP+어요/EF+./SF", "밤새 공부하다"),
        ("불/XPN+가능/NNG+하/XSA+ㄴ/ETM 가시/NNG+화/XSN+되/XSV+다/EF", "불가능하다 가시화되다"),
        ("학생/NNG+들/XSN+이/VCP+다/EF 공부/NNG 하/XSV+다/EF", "학생 공부 하다"),
        ("매일/NNG+공부/NNG+하/XSV+지/EC 않/VX+다/EF", "매일 공부하다 않다"),
        ("공부/ncpa+하/xsv+ㄴ/etm 책/ncn+을/jco", "공부하다 책"),
    ],
)
def test_headwords_from_morphemes(analysis, words):
    assert [word.text for word in find_headwords(pieces(analysis))] == words.split()


def test_a_headword_stands_on_each_of_its_tokens(nlp):
    assert [token._.headword for token in nlp("책을 공부했다")] == ["책", "을", "공부하다", "공부하다", "다"]
    assert Analyzer().lemmas("책을 공부했다") == ["책", "공부하다"]
    assert Analyzer().nouns("책을 공부했다") == ["책", "공부"]


def test_a_verb_has_one_term_however_it_is_split():
    split, whole = (
        find_terms(pieces(a), DEFAULT_BINDING) for a in ("깨끗/XR+하/XSA+다/EF", "깨끗하/VA+다/EF")
    )
    assert split == whole


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("방이 좋아요", ["방", "좋다"]),
        ("방이 안 좋아요", ["방", "안 좋다"]),
        ("방이 좋지는 않아요", ["방", "안 좋다"]),
        ("방이 안 좋지는 않아요", ["방", "좋다"]),
        ("밥을 먹지 못했고 물은 마셨다", ["밥", "안 먹다", "물", "마시다"]),
        ("방이 깨끗하지 않다", ["방", "안 깨끗하다"]),
        ("영화를 추천하지 않아요", ["영화", "안 추천"]),
        ("추천은 안 해요", ["안 추천"]),
        ("성의가 전혀 없다", ["안 성의"]),
        ("믿을 수 없었다", ["안 믿다"]),
        ("안 웃을 수 없다", ["웃다"]),
        ("가격뿐만 아니라 품질도", ["가격", "품질"]),
    ],
)
def test_terms_keep_negation(text, terms):
    assert Analyzer().terms(text, negation=True) == terms
