"""Names by kind, from Wikipedia's titles and the exchange's list of companies."""

import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).parent.parent / "corpus"
QUALIFIER = re.compile(r" \((.*)\)$")
LIST_OF_MEANINGS = re.compile("다음|다른 뜻|동명이인|목록")
LIFESPAN = re.compile(r"^[^(]{1,40}\([^)]*\d년[^)]*[~∼～–-]")
WORK_MARKS = ("《", "〈", "<", '"', "“", "『")
# The nouns by which an article's first sentence, or its title's qualifier, defines each kind.
NOUNS = {
    "media": "방송국|방송사|신문|신문사|일간지|주간지|통신사|언론사|채널|경제지",
    "company": "기업|회사|업체|은행|전문점|기업 ?집단|재벌|체인|체인점|프랜차이즈|메이커|백화점|거래소|"
    "스타트업|(?:항공|제조|제작|출판|증권|보험|기획|제약|건설|개발|배급|운용|계열|유통|해운|카드|게임|음반)사|레이블",
    "brand": "브랜드|상표",
    "team": "구단|클럽|축구단|야구단|농구단|배구단|게임단|팀",
    "school": "학교|대학|대학원",
    "office": "기관|국제 ?기구|정당|위원회|의회|법원|검찰청|경찰서|소방서|교육지원청|부대|부처|공단|공사",
    "body": "단체|법인|조직|협회|연맹|학회|재단|노동조합|병원|연구소|연구원|싱크탱크",
    "band": "그룹|밴드|듀오",
    "person": "배우|선수|정치인|가수|감독|성우|모델|작가|프로듀서|투수|[내외]야수|포수|"
    "[공수][격비]수|미드필더|골키퍼|싱어송라이터|작곡가|군인|정치가|소설가|교수|시인|기업인|기업가|사업가|"
    "관료|아나운서|국회의원|법조인|만화가|프로게이머|학자|공무원|방송인|운동가|래퍼|음악가|화가|외교관|"
    "언론인|대통령|총리|기자|희극인|유튜버|변호사|멤버",
    "character": "등장인물|캐릭터|주인공",
    "country": "공화국|섬나라|내륙국|있는 (?:나라|국가)",
    "station": "철도역|전철역|기차역|지하철역|환승역|공항|터미널|경기장|야구장|공원|박물관|미술관|"
    "마천루|사찰|다리|교량",
    "place": "도시|마을|법정동|행정동|행정 ?구역|수도|주도|자치구|자치체|코무네|코뮌|하천|호수|반도|산맥|"
    "(?<= )(?:[시군구읍면동리주현촌정도섬강산성]|지역|지방)",
    "product": "게임|스마트폰|소프트웨어|자동차|세단|승용차|SUV|서비스|웹사이트|플랫폼|운영 ?체제|"
    "과자|라면|음료|암호화폐",
    "work": "영화|드라마|프로그램|음반|앨범|싱글|노래|소설|만화|웹툰|애니메이션|뮤지컬|시트콤",
    "event": "대회|축제|시상식|전쟁|전투|사건|사고|선거|조약|리그",
}
_KINDS = "|".join(f"(?P<{kind}>{nouns})" for kind, nouns in NOUNS.items())
DEFINED_AS = re.compile(
    rf"(?:{_KINDS})(?:(?:이었|였|이|입니)?다\.?$|(?:이며|이자|이고|으?로서?),? | 중 하나|의 하나)"
)
QUALIFIED_AS = re.compile(rf"(?:{_KINDS})$")


class Article(NamedTuple):
    name: str  # the title without its qualifier
    is_main: bool  # whether the title has no qualifier, so that this is the name's usual meaning
    sentence: str
    kind: str  # a key of NOUNS, or "" for anything else


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().rstrip("\n").split("\n")


def kind_of(qualifier: str, sentence: str) -> str:
    match = DEFINED_AS.search(sentence[-16:]) or DEFINED_AS.search(sentence) or QUALIFIED_AS.search(qualifier)
    kind = match.lastgroup or "" if match else ""
    if sentence.startswith(WORK_MARKS):
        return kind if kind == "media" else "work"
    if kind in ("", "person") and LIFESPAN.search(sentence):
        return "person"
    if kind == "band" and not re.search("음악|[인성걸이돌록팝합]조? ?(그룹|밴드|듀오)|밴드|데뷔", sentence):
        return "company" if re.search("기업|금융|회사", sentence) else ""
    if kind == "place" and not re.search(r"있는|위치|의 \S+$|수도|주도", sentence):
        return ""
    return kind


def articles(data: Path) -> Iterator[Article]:
    """All but the lists of meanings, oldest first. An older article is on a better known subject."""
    for line in lines(data / "raw/kowiki-leads.tsv.gz"):
        title, _, sentence = line.partition("\t")
        if not LIST_OF_MEANINGS.search(sentence[-30:]):
            qualifier = match[1] if (match := QUALIFIER.search(title)) else ""
            yield Article(QUALIFIER.sub("", title), not qualifier, sentence, kind_of(qualifier, sentence))


def listed_companies(data: Path) -> list[str]:
    """Without the shell companies, which are numbered."""
    with (data / "names/listed-companies.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row["회사명"] for row in csv.DictReader(file) if "스팩" not in row["회사명"]]


def well_known() -> dict[str, list[str]]:
    """By kind, the names and short forms that newspapers use without explaining them."""
    names: dict[str, list[str]] = {}
    for line in (CORPUS / "well-known-names.txt").read_text("utf-8").splitlines():
        kind, _, words = line.partition(": ")
        names.setdefault(kind, []).extend(word.replace("_", " ") for word in words.split())
    return names


def common_words(data: Path) -> set[str]:
    """The dictionary's headwords."""
    return {line.partition("\t")[0] for line in lines(data / "krdict/words.tsv.gz")[1:]}
