import pickle
import random
import re
import textwrap

import pytest
import spacy
from spacy.tokens import Doc

import spacy_crf_ko
from spacy_crf_ko import Analyzer

# ‖ marks where a sentence begins.
CASES = [
    "배송은 이틀 걸립니다 (주말 제외). ‖양해 바랍니다.",
    "주차는 무료입니다 (최대 2시간). ‖이후에는 요금이 붙습니다.",
    "'23년 매출은 줄었다. ‖비용은 늘었다. ‖'24년에는 흑자를 냈다.",
    "’21년에 착공했다. ‖공사는 늦어졌다. ‖’25년에 완공한다.",
    "McDonald's에 갔다. ‖줄이 길었다. ‖그래서 Wendy's로 옮겼다.",
    "그의 키는 6'2\"이다. ‖동생은 더 작다. ‖5'9\"쯤 된다.",
    '기록은 3\'45"였다. ‖모두 놀랐다. ‖"대단하다"는 말이 나왔다.',
    "가. 신청서를 작성한다.\n‖나. 창구에 낸다.\n‖다. 결과를 기다린다.\n‖라. 증서를 받는다.",
    "가. 일시: 다음 주 월요일\n‖나. 장소: 본관 강당",
    "1. 목적\n‖가. 안전 수칙을 알린다.\n‖나. 사고를 줄인다.",
    "ㄱ. 물은 100도에서 끓는다.\n‖ㄴ. 얼음은 물에 뜬다.",
    "① 회원은 탈퇴할 수 있다. ‖② 회사는 이를 처리한다.",
    "만족도는 높았다 (그림 3). ‖재구매율도 올랐다.",
    "가격이 내렸습니다 [출처: 통계청]. ‖수요는 늘었습니다.",
    "계약 기간은 2년으로 하며 임차인은\n만료 2개월 전까지 갱신 여부를\n통지하여야 한다.",
    "서울은 수도이다.[1] ‖인구가 많다.[2] ‖한강이 흐른다.",
    "매출이 늘었다.(표 1) ‖이익은 줄었다.",
    "배송 빠름 ‖포장 깔끔함 ‖재구매 의사 있음",
    '그는 "비가 왔다. 우산은 없었다”고 말했다. ‖끝이다.',
    "이 줄은 충분히 길지만 마침표가 없고 문장을\n\n‖빈 줄이 끊는다.",
    "이름\t부서\t내선 번호\t담당 업무\n‖김하늘\t총무팀\t1234\t비품 관리\n‖이바다\t인사팀\t5678\t채용 관리",
    "지수: 오늘 저녁에 시간 되는 사람\n‖현우: 나는 일곱 시 넘어서 가능\n‖지수: 그럼 여덟 시에 역 앞에서",
    "자세한 내용은 홈페이지에서 확인하세요 https://example.com/notice?id=3 ‖문의는 전화로 받습니다",
    "신청은 아래 링크에서 가능합니다. www.example.org ‖마감은 금요일입니다.",
    "문의는 메일로 주세요 help@example.com ‖답변은 하루 걸립니다",
    "신청은 끝났습니다. ‖https://example.com/a 에서 보세요. ‖https://example.com/b에도 있습니다.",
    "자세한 내용은 https://example.com/a 참고 바랍니다. ‖Booking.com 예약도 됩니다.",
    "보고서를 말한다. <개정 2021. 3. 5.> ‖③ 그 밖의 용어는 법령에 따른다. ‖<응답하라 1988> 이야기다.",
    "절차는 이렇다. ‖(1) 신청서를 낸다. ‖(12) 심사를 받는다. ‖(가) 2024. 3. 5. (화) 발표한다.",
    "| 구분 | 2023년 | 2024년 |\n‖| 영업이익 | 80억 원 | 95억 원 |",
    "○ 아이 돌봄 서비스 확대 및 나눔 문화 확산\n‖○ 주민 모임 활성화와 알림 기능 개선",
    "다음에 또 올게요 :( ‖비싸긴 해요 :) ‖그래도 추천",
    "나 지금 회사 앞 편의점인데\n‖뭐 필요한 거 있으면 말해\n‖아 그리고 오늘 저녁은\n‖밖에서 먹자",
    "주의할 점이 있다. ‖❶ 문을 닫는다. ‖ⓐ 물을 준다. ‖㈎ 쉰다.",
    "인구가 늘었다.1 ‖면적은 넓다.2,3 ‖비가 많다.주2) ‖눈도 온다.* ‖해도 뜬다.[12]:34 ‖끝이다.",
    "반품은 유료입니다. (단, 불량인 경우는 무료입니다.) ‖감사합니다.",
    "'90년대에는 달랐다. ‖지금은 또 다르다. ‖students' 모임도 있다.",
    "디자인 예쁨 ‖소음 좀 있음 ‖수납함 크기가 적당함",
    "■ 현황 ‖● 신청자가 줄어듦 ‖● 예산이 남아 있음 ‖■ 대책 ‖● 홍보 강화",
    "맞으면 ○ 표시를 한다. ‖○○ 기업은 제외한다.",
    "먼저 설치하세요. ‖`make all`을 쓰면 됩니다.",
    "안녕하세요 회원님! ‖모임 날짜를 알려 드립니다.",
    "와 진짜 멋지다!!! 라고 외쳤다. ‖다들 웃었다.",
    "The first one is short. ‖Is this the second? ‖It is.",
]
PARAGRAPH = (
    "한국은행은 지난 14일 서울 중구 본관에서 회의를 열고 기준금리를 그대로 두기로 결정했다. "
    "이창용 총재는 물가가 예상보다 천천히 내려가고 있어 당분간 지켜볼 필요가 있다고 설명했다. "
    "시장에서는 삼성전자와 현대자동차를 비롯한 수출 기업의 실적이 앞으로의 흐름을 가를 것으로 내다봤다."
)


def sentences(doc):
    return [sentence.text.strip() for sentence in doc.sents]


def analysis(doc):
    """What must not depend on where the lines break."""
    spans = [["".join(span.text.split()) for span in group] for group in (doc.sents, doc.ents)]
    return spans, [morpheme for token in doc for morpheme in token._.morphemes]


def cut_anywhere(text, width):
    return "\n".join(re.findall(f".{{1,{width}}}", text))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES)
def test_cases(nlp, case, newline):
    expected = case.replace("\n", newline).split("‖")
    assert sentences(nlp("".join(expected))) == list(map(str.strip, expected))


@pytest.mark.parametrize("width", [24, 33, 40])
@pytest.mark.parametrize("wrap", [textwrap.fill, cut_anywhere])
def test_a_wrap_changes_no_sentence_entity_or_morpheme(nlp, wrap, width):
    text = wrap(PARAGRAPH, width)
    doc = nlp(text)
    assert doc.text == text
    assert analysis(doc) == analysis(nlp(PARAGRAPH))
    assert Analyzer(nlp).pos(text) == Analyzer(nlp).pos(PARAGRAPH)


def test_every_way_to_a_doc_agrees_on_broken_lines(nlp, hard_texts):
    chance = random.Random(0)
    texts = []
    for awkward in hard_texts[::6]:
        lines = cut_anywhere(PARAGRAPH, chance.randint(12, 45)).split("\n")
        lines[1], lines[2] = lines[1] + awkward[:2], awkward[2:4] + lines[2]
        texts.append(chance.choice(["\n", "\r\n", "\n  "]).join(lines))
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts == [nlp.make_doc(text).text for text in texts]
    assert sum("\n" in token.text and not token.is_space for doc in docs for token in doc) > 20
    for make in (nlp.make_doc, lambda text: Doc(nlp.vocab, [text], [False])):
        assert list(map(analysis, nlp.pipe(map(make, texts)))) == list(map(analysis, docs))


def test_a_setting_makes_every_line_end_a_sentence(tmp_path):
    nlp = spacy_crf_ko.load(
        exclude=["crf_ner", "crf_spacer"], config={"nlp.tokenizer.lines_end_sentences": True}
    )
    nlp.to_disk(tmp_path)
    text = "계약 기간은 2년으로 하며 임차인은\n만료 2개월 전까지 알린다.[1] 끝이다."
    for copy in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert sentences(copy(text)) == [
            "계약 기간은 2년으로 하며 임차인은",
            "만료 2개월 전까지 알린다.[1]",
            "끝이다.",
        ]


def test_the_first_tokenizer_keeps_its_rules():
    config = {"nlp.tokenizer": {"@tokenizers": "spacy_crf_ko.MecabTokenizer.v1"}}
    nlp = spacy_crf_ko.load(exclude=["crf_ner", "crf_spacer"], config=config)
    text = "계약 기간은 2년으로 하며 임차인은\n만료 2개월 전까지 알려요 비가 왔다. 끝이다."
    assert sentences(nlp(text)) == [
        "계약 기간은 2년으로 하며 임차인은",
        "만료 2개월 전까지 알려요",
        "비가 왔다.",
        "끝이다.",
    ]


def test_langchain_makes_chunks_of_whole_sentences():
    splitters = pytest.importorskip("langchain_text_splitters")
    splitter = splitters.SpacyTextSplitter(pipeline="spacy_crf_ko", chunk_size=70, chunk_overlap=0)
    chunks = splitter.split_text(textwrap.fill(PARAGRAPH, 30))
    assert [" ".join(chunk.split()) for chunk in chunks] == re.split(r"(?<=\.) ", PARAGRAPH)
