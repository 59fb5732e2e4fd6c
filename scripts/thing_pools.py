"""Words and titles by kind, from the dictionary's definitions and Wikipedia's first sentences."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from known_names import CORPUS, articles, common_words, lines

# The nouns in which a definition of each kind of word ends.
DEFINED_AS = {
    "CV_OCCUPATION": "직업(?:으로|인) .*사람|전문(?:적)?으로 .*사람|군인|병사|학생|공무원|학자|작가|배우"
    "|의사",
    "CV_POSITION": "직위|우두머리|책임자|벼슬|직책|(?:직위|직책|지위)에 있는 사람|(?:군대|경찰|장교).* 계급",
    "CV_RELATION": "의 (?:아버지|어머니|아들|딸|아내|남편|형제|자매|자식)",
    "CV_FOOD": "음식|과자|김치|국|떡|요리|빵|찌개|고기|반찬|양념|젓갈|죽|국수|조미료",
    "CV_DRINK": "술|음료|음료수",
    "CV_CLOTHING": "옷|신발|모자|바지|치마|옷감|구두|윗옷|속옷|겉옷",
    "CV_SPORTS": "(?:겨루는|다투는|운동) 경기|스포츠",
    "CV_TAX": "세금",
    "CV_LAW": "법률|형벌",
    "CV_ART": "소설|영화|음악|연극|문학",
    "CV_LANGUAGE": "(?:쓰는|사용하는) 언어",
    "AF_TRANSPORT": "자동차|배|비행기|항공기|열차|기차|버스|탈것|군함",
    "AF_WEAPON": "무기|총|폭탄|탄알|대포",
    "AF_MUSICAL_INSTRUMENT": "[현타관]?악기",
    "AM_MAMMALIA": "(?:털|꼬리|다리|뿔|젖).* (?:동물|짐승)",
    "AM_BIRD": "(?:철|텃)?새",
    "AM_FISH": "(?:바닷|민)?물고기",
    "AM_INSECT": "곤충",
    "PT_TREE": "(?:꽃|잎|열매).* 나무",
    "PT_FLOWER": "피는 .*꽃",
    "PT_GRASS": "(?:꽃|잎|줄기).* (?:풀|식물|채소)",
    "PT_FRUIT": "열매|과일",
    "TMM_DISEASE": "(?:생기는|되는|나는|지는|하는|오는|아픈) 병|질병|질환|전염병|피부병|증상|증세|염증",
    "TMM_DRUG": "약|약품",
    "TM_COLOR": "색|색깔",
    "TM_CELL_TISSUE_ORGAN": "뼈|세포|근육|(?:소화|호흡|신체|내장) 기관",
    "FD_OTHERS": "학문",
    "MT_METAL": "금속",
    "MT_ELEMENT": "원소",
    "MT_ROCK": "암석|광물|보석",
}
# The same of an article's first sentence.
DESCRIBED_AS = {
    "AFA_VIDEO": "영화|드라마|프로그램|애니메이션|시트콤|연속극",
    "AFA_DOCUMENT": "소설|책|웹툰|시집",
    "AFA_MUSIC": "노래|싱글|음반|앨범",
    "AFA_PERFORMANCE": "뮤지컬|연극|오페라",
    "AFW_OTHER_PRODUCTS": "스마트폰|과자|라면|음료|카메라|게임기|태블릿 컴퓨터",
    "AF_TRANSPORT": "자동차|세단|승용차|SUV|여객기|구축함|잠수함",
    "AF_WEAPON": "미사일|소총|전차",
    "AF_ROAD": "도로|고속도로|철도 노선",
    "AF_BUILDING": "마천루|경기장|야구장|교량|건물",
    "CV_LAW": "법률",
    "CV_PRIZE": "상|훈장",
    "EV_SPORTS": "(?:축구|야구|선수권|스포츠|경기|골프|테니스) (?:대회|리그)",
    "EV_FESTIVAL": "축제|영화제|시상식",
    "EV_WAR_REVOLUTION": "전쟁|전투|혁명",
    "EV_OTHERS": "사건|사고|선거",
    "TMM_DISEASE": "질병|질환|감염병|증후군",
    "TMI_SW": "소프트웨어|운영 ?체제|브라우저",
    "TMI_SERVICE": "서비스|웹사이트|메신저|플랫폼",
}
# The same of places, characters and bodies, which crf_things does not look for.
PLACES_AND_BODIES = {
    "LCP_COUNTRY": "공화국|섬나라|내륙국|있는 (?:나라|국가)",
    "LCP_CAPITALCITY": "수도|수도이자 최대 도시",
    "LCP_PROVINCE": "(?:의|있는|위치한) [주도성현]",
    "LCP_CITY": "도시|(?:의|있는|위치한) 시",
    "LCP_COUNTY": "법정동|행정동|자치구|(?:의|있는|위치한) [군읍면구]",
    "LCG_RIVER": "강|하천|호수",
    "LCG_OCEAN": "바다|해협",
    "LCG_BAY": "반도|만",
    "LCG_MOUNTAIN": "산|산맥|고개|화산",
    "LCG_ISLAND": "섬|군도",
    "LC_SPACE": "행성|별자리|은하|혜성",
    "LC_OTHERS": "철도역|전철역|공항|터미널|공원|광장|해수욕장|항구|시장",
    "PS_CHARACTER": "등장인물|캐릭터|주인공|가공의 인물|슈퍼히어로",
    "OGG_ECONOMY": "기업|회사|은행",
    "OGG_EDUCATION": "(?:초등|중|고등|대)학교|대학",
    "OGG_MILITARY": "부대|사단|사령부|군대",
    "OGG_MEDIA": "방송국|방송사|신문|일간지|언론사|통신사",
    "OGG_SPORTS": "구단|축구 클럽|축구단|야구단|농구단|배구단",
    "OGG_ART": "박물관|미술관|공연장|극장|오케스트라|교향악단",
    "OGG_MEDICINE": "병원|종합병원|의료 ?기관",
    "OGG_RELIGION": "종교|교단|종단|교회|교파",
    "OGG_LIBRARY": "도서관|공공도서관",
    "OGG_LAW": "법원|지방법원|검찰청|법무법인|로펌",
    "OGG_POLITICS": "정당|중앙행정기관|행정 ?기관|경찰서|소방서",
    "OGG_FOOD": "(?:식품|외식|제과|패스트푸드|치킨|커피) (?:기업|회사|업체|체인|체인점|프랜차이즈|전문점)",
    "OGG_HOTEL": "호텔|리조트",
    "AF_CULTURAL_ASSET": "사찰|석탑|궁궐|산성|서원|왕릉|불상",
}
USABLE = re.compile(r"[가-힣A-Za-z][가-힣A-Za-z0-9 ]{0,16}[가-힣0-9A-Za-z]")


def _pattern(nouns: dict[str, str], ending: str) -> re.Pattern[str]:
    return re.compile("(?:" + "|".join(f"(?P<{k}>(?:^| |(?=의))(?:{n}))" for k, n in nouns.items()) + ending)


def dictionary_things(data: Path) -> dict[str, str]:
    """The kind of each noun that has one meaning, and whose definition shows it."""
    rows = [line.split("\t") for line in lines(data / "krdict/words.tsv.gz")[1:]]
    meanings, pattern = Counter(row[0] for row in rows), _pattern(DEFINED_AS, ")$")
    return {
        word: match.lastgroup or ""
        for word, word_class, *_, definition in rows
        if word_class == "명사" and len(word) > 1 and meanings[word] == 1 and definition[:1] != "("
        if (match := pattern.search(definition.partition(".")[0]))
    }


def listed_things(name: str) -> dict[str, list[str]]:
    """The words of a file in corpus/ whose lines each begin with their kind."""
    rows = [line.split() for line in (CORPUS / name).read_text("utf-8").splitlines() if line[0] != "#"]
    return {kind: [word.replace("_", " ") for word in words] for kind, *words in rows}


def titles(data: Path, nouns: dict[str, str] = DESCRIBED_AS) -> dict[str, list[str]]:
    """Wikipedia's titles of each kind, oldest first, without those that are everyday words."""
    pattern, common = _pattern(nouns, r")(?:이|입니)?다\.?$"), common_words(data)
    found = defaultdict(list)
    for name, _, sentence, _ in articles(data):
        if (match := pattern.search(sentence[-16:])) and USABLE.fullmatch(name) and name not in common:
            found[match.lastgroup or ""].append(name)
    return found
