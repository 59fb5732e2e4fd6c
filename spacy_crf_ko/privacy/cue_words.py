"""The words that announce personal information, in a sentence or as the heading of a column."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

NAME = "PS"
# Cues that are no label: a role, a number's last digits, a card's expiry, a nickname, a member's number
# and a flat's.
ROLE, LAST_DIGITS, EXPIRY, NICKNAME, MEMBER = "role", "last digits", "expiry", "nickname", "member"
ROOM = "room"


def _compounds(owners: str, endings: str = "번호") -> str:
    return " ".join(owner + ending for owner in owners.split() for ending in endings.split())


# In lower case. In a text, a space may stand between any two syllables, and for an underscore.
_IN_SENTENCES = {
    NAME: "성명 성함 이름 실명 본명 영문명 한자 한자명 예금주 예금주명 고객명 환자명 회원명 학생명 직원명 "
    "사원명 원아명 아동명 수강생명 교사명 강사명 의사명 기사명 세대주명 자명 인명 name",
    "BIRTH": "생년월일 출생연월일 출생년월일 생년 생일 생신 출생 출생일 출생일자 출생일시 출생연도 출생년도 "
    "태어난날 태어난날짜 년생 몇년생 birth birthday birthdate birth_date birth_year dob born",
    "SECRET": "비밀번호 비번 패스워드 암호 인증코드 확인코드 보안코드 보안카드 카드뒷면 뒷면숫자 뒷면세자리 "
    "뒷면3자리 출입코드 복구코드 "
    "본인확인코드 verification_code security_code 출입방법 키박스 패스코드 접속코드 입장코드 인증문자 "
    "승인코드 초대코드 백업코드 카드뒤 씨브이씨 오티피 암호일련번호 숫자여섯자리 숫자6자리 여섯자리숫자 "
    "6자리숫자 보안질문답 비밀답변 키패드 번호키 bearer 일회용코드 도어락 도어록 공동현관 현관 현관문 "
    "시크릿 토큰 api_키 비밀키 인증키 password passwd passcode pass pw pwd pin otp cvc cvv cvc2 cvv2 "
    "api_key secret secret_key token "
    + _compounds("인증 보안 핀 출입 현관 대문 출입문 자물쇠 잠금 금고 도어 pin otp cvc"),
    EXPIRY: "유효기간 유효기한 만료 만료일 exp expiry",
    "ID": "아이디 아디 계정 계정명 유저명 사용자명 카톡 카카오톡 인스타 인스타그램 텔레그램 텔레 트위터 "
    "페북 페이스북 디스코드 디코 깃허브 틱톡 위챗 스카이프 wechat kakao kakaotalk skype telegram instagram "
    "discord imei id user_id username user_name login",
    MEMBER: "사번 학번 군번 교번 수번 직번 행번 unit_no chart_no mrn pid "
    + _compounds(
        "공무원증 사원증 학생증 사원 직원 교직원 학생 환자 차트 병록 진료 등록 회원 고객 수험 응시 가입자 "
        "멤버십 증권 자격 자격증 출결 조합원 수급자 수강생 교원 원생 이용자 마일리지",
        "번호 코드 no",
    ),
    NICKNAME: "닉네임 닉넴 롤닉 롤닉네임 게임닉 게임닉네임 별명 활동명 대화명 캐릭터명 nickname",
    LAST_DIGITS: "뒷번호 뒷자리 뒤자리 끝자리 끝번호 뒤네자리 뒤4자리 끝네자리 끝4자리 마지막네자리 "
    "마지막4자리 번호끝 번호뒤",
    "RRN": "주민 민번 주민번호 주민등록번호 외국인등록번호 외국인번호 거소신고번호 rrn ssn",
    "PASSPORT": "여권 여권번호 passport passport_no passport_number",
    "LICENSE": "면허 면허증 면허번호 면허증번호",
    "PLATE": "차번 차번호 차량번호 번호판 차대번호",
    "INSURANCE": "보험증 보험증번호 건강보험번호 증번호",
    "CUSTOMS": "통관부호 통관번호 통관고유부호",
    "CRN": "법인번호 법인등록번호",
    "BRN": "사업자번호 사업자등록번호",
    "ACCOUNT": "계좌 계좌번호 iban",
    "CARD": "카드번호",
    "PHONE": "전화번호 연락처 폰번호 휴대폰번호 핸드폰번호 전번 내번호 제번호 ☎",
    "EMAIL": "이메일 메일주소 메일은",
    "ADDRESS": "주소 주소지 배송지 거주지 소재지 체류지 사는곳",
    ROOM: "동호수 호수 몇호 몇동 저희집 우리집 윗집 아랫집 옆집 앞집",
}
_IN_HEADINGS = {
    NAME: "first_name last_name full_name surname fname lname "
    + _compounds("user cust emp mbr mem member std pt patient", "_nm"),
    "BIRTH": "birth_dt birth_ymd brth_dt brth_ymd brth brdt bday date_of_birth",
    ROLE: "고객 환자 회원 학생 직원 담당 담당의 주치의 담임 강사 대표 세대주 차주 받는분 받는사람 보내는분 "
    "보내는사람 신청인 수령인 수취인 신고인 민원인 임대인 임차인 대리인 추천인 상담사 상담원 신청자 담당자 "
    "작성자 보호자 주문자 구매자 예약자 수령자 입금자 계약자 가입자 대표자 참석자 참가자 지원자 배우자 "
    "소유자 운전자 수신자 발신자 대상자 사용자 customer patient author owner sender recipient assignee "
    "manager 수강생 학부모 원아 아동 원생 근로자 사원 교사 선생님 의사 간호사 기사 설계사 책임자 관리자 "
    "기안자 검토자 결재자 승인자 확인자 접수자 처리자 점검자 보고자 발표자 요청자 등록자 수정자 방문자 "
    "투숙객 탑승자 탑승객 당첨자 합격자 수상자 응시자 후원자 기부자 봉사자 납부자 납세자 명의자 피보험자 "
    "수익자 입주자 입주민 세입자 판매자 이용자 수급자 내담자 상담자 피해자 가해자 피의자 목격자 신고자 "
    "제보자 채권자 채무자 보증인 청구인 고소인 원고 피고 피고인 참고인 증인 위임인 수임인 매도인 매수인 "
    "양도인 양수인 발신인 수신인 송금인 상속인 수신 발신 보낸사람 보낸이 받는이 글쓴이 작성 기안 검토 승인 "
    "결재 인계자 인수자 면접관 평가자 수진자 수검자 검사자 작업자 인솔자 동승자 동반자 구독자 대출자 대여자 "
    "출원인 발명자 후견인 집도의 진료의 트레이너 디자이너 코치",
    "ID": "handle user sns",
    NICKNAME: "nick 닉",
    ROOM: "동/호 동호",
    MEMBER: _compounds(
        "emp employee student std member mbr mem customer cust patient pt user", "_no _num _number _cd"
    ),
    "PHONE": "전화 휴대폰 핸드폰 휴대전화 팩스 phone mobile tel hp fax phone_no phone_number hp_no tel_no "
    "mobile_no",
    "EMAIL": "메일 email mail email_address",
    "ADDRESS": "address addr 상세주소",
    "ACCOUNT": "account_no account_number",
    "CARD": "card_no card_number",
    "PLATE": "plate",
    "IP": "ip ip주소 ip_address",
}
NO_VALUE = re.compile(  # what fills a field in place of one
    "(?:해당 ?)?없음|미(?:상|확인|입력|등록|기재|완료|승인|배정|지정)|모름|상동|익명|비공개|(?:진행|검토"
    "|확인|대기|처리)중?"
    "|승인|반려|완료|보류|정상|동의|거부|(?i:n/?a|null|none|nan|true|false)"
)
# What has a name or a number too, and is no person.
THING = re.compile(
    "(?:상품|제품|품목|파일|회사|업체|기관|학교|매장|가게|부서|팀|모델|문서|주문|거래|결제|예약|세션|요청"
    "|게시글|과목"
    "|행사|메뉴|사업|법인|특허|상표|사업자|프로젝트|발|법|은행|동물|강아지|반려견|고양이|product|item|file"
    "|company|store|shop|brand"
    "|order|model|category|dept|team|session|request|transaction|event|project|bank|school|host|city|ticket"
    "|prod|prd|goods|menu|code|cd|org|corp|comp|grp|group|서버|웹|사이트|홈페이지|인터넷|링크|ip|mac|메일)"
    r"[ _-]?$"
)


def _by_word(*lists: dict[str, str]) -> dict[str, str]:
    return {word: cue for cues in lists for cue, words in cues.items() for word in words.split()}


def _any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words. As a tree it tries each character once, not once a word."""
    tails = defaultdict(list)
    for word in words:
        tails[word[:1]].append(word[1:])
    branches = [
        ("[ _-]?" if first == "_" else first + " ?" * (not first.isascii() and any(rest))) + _any_of(rest)
        for first, rest in sorted(tails.items(), key=lambda branch: branch[0].isascii())
        if first
    ]
    return f"(?:{'|'.join(branches)}){'?' * ('' in tails)}" if branches else ""


def squeezed(words: str) -> str:
    return words.replace(" ", "").replace("_", "").replace("-", "")


CUE = re.compile(_any_of(_by_word(_IN_SENTENCES)))
CUES = {squeezed(word): cue for word, cue in _by_word(_IN_SENTENCES, _IN_HEADINGS).items()}
_LONGEST = max(map(len, CUES))
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[\W\d_]+$")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_NO_CUES = ("주민", "현관", "토큰", "token", "pass")  # as headings, these more often mean something else


def is_of_thing(text: str, start: int, cue_word: str) -> bool:
    """Whether the cue at `start` is for a thing's name or number. A file's password is still a secret."""
    is_private = CUES[cue_word] in ("SECRET", "ID") and cue_word not in ("id", "token", "pass", "토큰")
    return not is_private and THING.search(text, max(start - 12, 0), start) is not None


def heading_cue(heading: str) -> str | None:
    """What a column holds, by the end of its heading: 보호자 성명, user_email and 연락처(자택) all tell."""
    if len(heading) > 40:
        return None
    words = _ASIDE.sub("", _CAMEL_HUMP.sub("_", unicodedata.normalize("NFKC", heading)).lower()).strip()
    for start in range(max(len(words) - 2 * _LONGEST, 0), len(words)):
        word = squeezed(words[start:])
        if word in CUES and not (
            start and word.isascii() and words[start - 1 : start + 1].encode().isalpha()
        ):
            return None if word in _NO_CUES or is_of_thing(words, start, word) else CUES[word]
    return None
