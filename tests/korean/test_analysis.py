import unicodedata

import numpy as np
import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.korean import analysis as columns
from spacy_crf_ko.korean.analysis import WINDOW, analyse
from spacy_crf_ko.korean.cleaning import BREAK, clean
from spacy_crf_ko.korean.hashing import hash_text, to_text
from spacy_crf_ko.korean.mecab import parser
from spacy_crf_ko.korean.whole import whole_spans


def cleaned(text):
    return to_text(clean(text).codes)


def test_every_syllable_is_composed_as_unicode_says():
    syllables = "".join(map(chr, range(0xAC00, 0xD7A4)))
    assert cleaned(unicodedata.normalize("NFD", syllables)) == syllables


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("가 \t\xa0나\x00다", "가 나 다"),
        (" 갔다. 왔다 \r\n 또 ", "\n갔다.\n왔다\n또\n"),
        ("J. K. 롤링 2015. 3. 5.", "J. K. 롤링 2015. 3. 5."),
        ("ＡＢ１２ cafe\u0301 café", "AB12 cafe cafe"),
        ("감사합니닼ㅋㅋ 좋ㅎㅎ 부엌ㅋ", "감사합니다ㅋㅋ 좋ㅎㅎ 부엌ㅋ"),
        ("\u1103\u1161\u11bf\u110f\u1161 \u1103\u1161\u11bf\u110f", "닼카 다ㅋ"),
        ("👨‍👩‍👧🇰🇷🇯🇵👍🏽", "👨🇰🇯👍"),
    ],
)
def test_cleaning(text, expected):
    assert cleaned(text) == expected


def test_a_lone_surrogate_is_refused():
    with pytest.raises(InputError, match=r"Character 1 .*surrogate"):
        analyse("가\ud800")


@pytest.mark.parametrize("binding", ["mecab-python3", "python-mecab-ko"])
def test_the_table_holds_what_mecab_printed(binding, sample):
    if binding == "python-mecab-ko":
        pytest.importorskip("_mecab")
    for text in (sample / "raw.txt").read_text(encoding="utf-8").splitlines():
        lines = [
            line for part in cleaned(text).splitlines() for line in parser(binding)(part).split("\n")[:-2]
        ]
        printed = [
            (hash_text(line.split("\t")[0]), hash_text(line.split("\t")[1].split(",")[0])) for line in lines
        ]
        table = analyse(text, binding).table
        firsts = table[np.isin(table[:, columns.PLACE], [columns.FIRST, columns.ONLY])]
        assert list(map(tuple, firsts[:, [columns.FORM, columns.TAG]].tolist())) == printed


def test_units_tile_the_text_and_links_stay_inside(hard_texts):
    for text in [*hard_texts, "가나 " * WINDOW]:
        table = analyse(text).table.astype(np.int64)
        assert [0, *table[:, columns.END]] == [*table[:, columns.START], len(text)]
        assert ((table[:, columns.PLACE] > 0) | (table[:, columns.KIND] <= BREAK)).all()
        rows = np.arange(len(table))[:, None]
        assert (rows - table[:, columns.CHAR_BACK : columns.JOINED : 2] >= 0).all()
        assert (rows + table[:, columns.CHAR_AHEAD : columns.JOINED : 2] < len(table)).all()


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("주소는 https://a.co.kr/b?c=1&d=2입니다.", ["https://a.co.kr/b?c=1&d=2"]),
        ("(www.a.com) naver.com에서 http://a.kr/에서", ["www.a.com", "naver.com", "http://a.kr/"]),
        ("https://ko.wikipedia.org/wiki/서울 참고", ["https://ko.wikipedia.org/wiki/서울"]),
        (
            "hong.gd+1@mail.co.kr로 @some_one님 #맛집#여행 C#은",
            ["hong.gd+1@mail.co.kr", "@some_one", "#맛집", "#여행"],
        ),
        ("3.14와 1,000,000원, 1,2,3과 10.", ["3.14", "1,000,000"]),
    ],
)
def test_what_stays_whole(text, whole):
    assert [text[start:end] for start, end in whole_spans(text)] == whole
