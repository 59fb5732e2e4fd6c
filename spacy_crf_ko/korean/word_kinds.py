"""What a token's text alone says about it: a stop word, a number or a web address."""

import re
import unicodedata

from .whole import URL

# Tokens as they stand in a text, so 했 and 입니다 rather than their stems.
_PARTICLES = """
이 가 께서 을 를 은 는 의 에 에서 에게 에게서 한테 한테서 께 로 으로 로서 으로서 로써 으로써 와 과 랑 이랑
하고 도 만 까지 부터 마다 조차 마저 밖에 보다 처럼 만큼 이나 나 이라도 라도 든지 이든 요 야 아 엔 에선 뿐 란
이란
"""
_ENDINGS = """
다 고 며 으며 면 으면 면서 으면서 서 어 어서 아서 어도 아도 어야 아야 지 지만 게 기 음 던 도록 려고 으려고
니까 으니까 는데 은데 는지 은지 거나 으나 다가 다고 라고 이라고 다는 라는 이라는 다며 다면 라면서 는다
습니다 습니까 어요 아요 에요 예요 네요 죠 지요 세요 으세요 군요 까요 나요 었 았 였 겠 시 으시 셨 들 님 씨 적
"""
_LIGHT_VERBS = """
하 한 할 함 해 했 해서 해도 해야 해요 한다 한다고 한다는 합니다 하여 되 된 될 됨 돼 됐 된다 됩니다 있 없 않
아니 아닌 같 싶 인 임 입니다 인데 이다 라 였다 위해 위한 대해 대한 통해
"""
_FUNCTION_WORDS = """
그 저 이것 그것 저것 이거 그거 저거 이게 그게 이건 그건 여기 거기 저기 내 난 너 제 우리 저희 그녀 누구 무엇
뭐 것 거 건 걸 수 등 및 때 때문 데 바 중 이런 그런 저런 어떤 어느 무슨 그리고 그러나 그런데 근데 그래서
그러면 그럼 하지만 또 또는 또한 혹은 즉 좀 더 잘 안 못 아주 매우 너무 그냥
"""
STOP_WORDS = frozenset((_PARTICLES + _ENDINGS + _LIGHT_VERBS + _FUNCTION_WORDS).split())

_DIGIT = "[일이삼사오육칠팔구]"
_BELOW_MYRIAD = f"(?:{_DIGIT}?천)?(?:{_DIGIT}?백)?(?:{_DIGIT}?십)?{_DIGIT}?"
_NUMBER = re.compile(
    r"[-+±~]?[.,]?\d[\d.,십백천만억조]*+(?:/\d+)?"
    f"|(?=.)(?:{_BELOW_MYRIAD}억)?(?:{_BELOW_MYRIAD}만)?{_BELOW_MYRIAD}"
    "|(?:열|스물|서른|마흔|쉰|예순|일흔|여든|아흔)?(?:하나|둘|셋|넷|다섯|여섯|일곱|여덟|아홉|한|두|세|네)?"
    "|스무|수[십백천][만억]?|수[만억]|한두|두세|서너"
)
# Spelled like numbers, but far more often something else.
_NOT_NUMBERS = frozenset((*"일이사오구팔만한세네", "만일", "만사", "만이", "천사", "이만", "오만", "구만"))
_NUMBER_LETTERS = frozenset(_NUMBER.pattern)
_URL = re.compile(URL)


def like_num(text: str) -> bool:
    if not text or (text.isalpha() and not _NUMBER_LETTERS.issuperset(text)):
        return False
    return _NUMBER.fullmatch(text) is not None and text not in _NOT_NUMBERS


def like_url(text: str) -> bool:
    return not text.isalnum() and _URL.fullmatch(unicodedata.normalize("NFKC", text)) is not None
