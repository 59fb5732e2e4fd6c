import pytest

from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.training.swapping import swap_names

# Each row has the same words after a name that ends in a consonant, in ㄹ and in a vowel.
AGREEING = """
부산은 크다|서울은 크다|대구는 크다
부산이, 또|서울이, 또|대구가, 또
부산으로부터 온|서울로부터 온|대구로부터 온
부산과의 경기|서울과의 경기|대구와의 경기
부산이었다|서울이었다|대구였다
부산이라는 곳|서울이라는 곳|대구라는 곳
부산이에요|서울이에요|대구예요
부산'을 보다|서울'을 보다|대구'를 보다
부산(1위)이 이겼다|서울(1위)이 이겼다|대구(1위)가 이겼다
부산은행|서울은행|대구은행
부산가스 등|서울가스 등|대구가스 등
부산 이 도시|서울 이 도시|대구 이 도시
부산|서울|대구
"""


@pytest.mark.parametrize("row", AGREEING.strip().split("\n"))
def test_particles_agree_with_the_new_name(row):
    for old in row.split("|"):
        for new in row.split("|"):
            assert swap_names(Record(old, [Entity(0, 2, "LC")]), lambda *_, new=new: new[:2]).text == new


def test_offsets_follow_and_a_repeated_name_is_replaced_alike():
    names = iter(["KCM", "(주)가나"])
    record = Record(
        "다라는 마바를 샀고 다라가 컸다", [Entity(0, 2, "OG"), Entity(4, 6, "OG"), Entity(11, 13, "OG")]
    )
    new = swap_names(record, lambda *_: next(names))
    assert new.text == "KCM은 (주)가나를 샀고 KCM이 컸다"
    assert [new.text[start:end] for start, end, _ in new.entities] == ["KCM", "(주)가나", "KCM"]
