import re

import pytest

from spacy_crf_ko.korean.full_names import full_names
from spacy_crf_ko.pipeline.draft import Mention

SAME = """
    금감원=금융감독원 공정위=공정거래위원회 현대차=현대자동차 한은=한국은행 서울대=서울대학교
    복지부=보건복지부 이화여대=이화여자대학교 민주당=더불어민주당 한수원=한국수력원자력 국토부=국토교통부
    국민은행=KB국민은행 대검=대검찰청 산업부=산업통상자원부 한국전력=한국전력공사 카카오=㈜카카오
    심평원=건강보험심사평가원 선관위=중앙선거관리위원회 건보공단=국민건강보험공단
"""
OTHER = """
    삼성=삼성전자 현대차=현대차증권 한국은행=한국산업은행 부산은행=부산저축은행 서울대=서울시립대학교
    정부=정보통신부 국회=국가인권위원회 경찰=경기경찰청 경찰청=서울경찰청 한국=한국은행 금감원=금융감독원노조
    감사원=건강보험심사평가원 평가원=건강보험심사평가원
"""


def names(marked):
    """Of the entities in `<text:LABEL>` or `<text:LABEL:id>`."""
    text, mentions = "", []
    for plain, own, label, id_ in re.findall(r"([^<]*)(?:<([^:]+):(\w+):?(\w*)>)?", marked):
        text += plain + own
        if own:
            mentions.append(Mention(len(text) - len(own), len(text), label, id=id_))
    return full_names(text, mentions)


@pytest.mark.parametrize("pair", SAME.split())
def test_plain_abbreviations(pair):
    short, full = pair.split("=")
    assert names(f"<{short}:OG>은 답했다. <{full}:OG>과 <{short}:OG>") == [full] * 3


@pytest.mark.parametrize("pair", OTHER.split())
def test_other_bodies_stay_apart(pair):
    short, full = pair.split("=")
    assert names(f"<{full}:OG>과 <{short}:OG>") == [full, short]


@pytest.mark.parametrize(
    ("marked", "last"),
    [
        ("<한국수출입은행:OG>(이하 <수은:OG>)은 밝혔다. <수은:OG>은", "한국수출입은행"),
        ("<대한상공회의소:OG>(회장 홍길동, 이하 '상의')는 밝혔다. <상의:OG>는", "대한상공회의소"),
        ("<국제통화기금(IMF):OG>과 <IMF:OG>", "국제통화기금"),
        ("<IMF:OG>(<국제통화기금:OG>)와 <IMF:OG>", "국제통화기금"),
        ("<홍길동:PS>(<LG:OG>)이 쳤다. <LG:OG>는", "LG"),
        ("<PSG:OG>(<프랑스:OG>)가 이겼다. <PSG:OG>는", "PSG"),
        ("<한국은행:OG>과 <한미은행:OG>, <한은:OG>", "한은"),
        ("<경상남도:LC>와 <경남:LC>", "경상남도"),
        ("<광주광역시:LC>와 <광주시:LC>, <광주:LC>", "광주광역시"),
        ("<이재용:PS> 삼성전자 회장과 <이재명:PS> 대표가 왔다. <이:PS> 회장은", "이재용"),
        ("<이재용:PS> 회장과 <이명희:PS> 회장이 왔다. <이:PS> 회장은", "이"),
        ("<이재용:PS> 부회장이 왔다. <이:PS> 회장은", "이"),
        ("<박지원:PS> 의원은 대통령을 만났다. <박:PS> 대통령은", "박"),
        ("<김철수:PS>(45)씨가 왔다. <김:PS>씨는", "김철수"),
        ("<김철수:PS>씨와 <김모:PS>씨가 왔다. <김:PS>씨는", "김"),
        ("<윤석열:PS> 대통령이 왔다. <윤 대통령:PS>은", "윤석열"),
        ("<도널드 트럼프:PS> 대통령이 왔다. <트럼프:PS>는", "도널드 트럼프"),
        ("<미셸 오바마:PS> 여사가 왔다. <오바마:PS> 대통령은", "오바마"),
        ("<리사 수:PS> 최고경영자가 왔다. <수:PS> CEO는", "리사 수"),
        ("<이시바 시게루:PS> 총리가 왔다. <이시바 총리:PS>는", "이시바 시게루"),
        ("<연방준비제도:OG>(<Fed:OG>·연준)와 <Fed:OG>", "연방준비제도"),
        ("<중앙아시아:LC>와 <아시아:LC>", "아시아"),
        ("<스웨덴군:LC>과 <스웨덴:LC>", "스웨덴"),
        ("<현대자동차:OG:005380>와 <현대차:OG>", "005380"),
        ("<금융감\n독원:OG>과 <금융감독원:OG>, <금감원:OG>", "금융감독원"),
        ("<3월 5일:DT>과 <3월:DT>", "3월"),
    ],
)
def test_the_last_mention(marked, last):
    assert names(marked)[-1] == last


def test_a_name_is_always_some_mention_of_the_text(hard_texts):
    for text in filter(None, hard_texts):
        starts = range(0, len(text), 4)
        mentions = [Mention(at, min(at + 3, len(text)), ("PS", "OG", "LC")[at % 3]) for at in starts]
        assert all(name in text for name in full_names(text, mentions))
