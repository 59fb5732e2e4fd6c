"""Patterns for the values that a cue word announces. They run on cleaned text in lower case."""

from .id_numbers import MONTH_DAY, REGION, SPOKEN

# A value is neither the tail of a longer number nor a count of something.
_OPENS = r"(?<![a-z\d])(?<!\d[-./:])(?<!\d,(?=\d{3}\D))"
_COUNTER = (
    "%|년| ?(?:자리|글자|개월|시간)|번 ?[틀이째](?![에예요야고])"
    "| ?[천만]? ?원(?:[을이은의에으도만과씩정입짜어가권]|(?![가-힣]))"
    "|[회자분초개명층동호월일시세살차건장주종급](?![가-힣]|(?<=일) [거걸])"
    "|[회자분초개명층동호월일시][이을에만간째로은도]"
)
_CLOSES = rf"(?![a-z\d]|[-./:]\d|(?:,\d{{3}}){{0,4}}(?:{_COUNTER}))"
NO_DATE = r"(?!(?:19|20)?\d\d[-./년] ?\d\d?[-./월] ?\d\d?(?!\d|-))"
_DICTATED = rf"(?<![가-힣])(?:[{SPOKEN}] ?){{3,15}}[{SPOKEN}]"

_YEAR, _MONTH, _DAY = r"(?:19\d\d|20[0-3]\d|'?\d\d)", "(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_SAID = "[천백십일이삼사오육칠팔구공영]"
_SAID_DAY = rf"(?:{_SAID}{{1,2}}|유|시) ?월 ?{_SAID}{{1,3}} ?일"
_ENGLISH_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATES = (
    rf"{_YEAR} ?(?:년도?|[-./年]|) ?(?<!\d)(?:[음양]력 ?)?{_MONTH} ?[-./월月]? ?(?<!\d){_DAY}(?: ?[일日])?",
    rf"(?:19|20)?\d\d ?{MONTH_DAY}",  # 850312
    rf"{_DAY}[-./ ]{_DAY}[-./ ](?:19|20)\d\d|{_DAY}/{_DAY}/[4-9]\d",  # 03/12/1985
    rf"(?:{_ENGLISH_MONTH} {_DAY}(?:st|nd|rd|th)?|{_DAY}[ -]{_ENGLISH_MONTH}),?[ -]\d{{4}}",
    rf"{_DAY}[ -]?{_ENGLISH_MONTH}[ -]?(?:19|20)?\d\d",  # 14MAR90
)
DATE = rf"{_OPENS}(?:{'|'.join(_DATES)})(?!\d|원|[-:]\d)"
_YEAR_AND_MONTH = rf"{_YEAR} ?년(?: ?{_MONTH} ?월)?"
_PARTS_OF_DATE = (
    rf"{_YEAR_AND_MONTH}|{_MONTH} ?월 ?{_DAY} ?일?|{_MONTH}[./]{_DAY}|{MONTH_DAY}"
    rf"|(?:19|20)\d\d(?:[-./]{_MONTH})?"
)
_SPOKEN_DATE = rf"(?<![가-힣])(?:{_SAID}{{2,8}} ?년 ?{_SAID_DAY}|[{SPOKEN}](?: ?[{SPOKEN}]){{5,7}})"
BIRTH = rf"{DATE}|{_SPOKEN_DATE}|{_OPENS}(?:{_PARTS_OF_DATE})(?!\d|[-./:]\d|원)|{_SAID_DAY}"
OLD_DATE = rf"(?!20[2-9]\d\D){DATE}|(?<![가-힣]){_SAID}{{2,8}} ?년 ?{_SAID_DAY}"
BORN = rf"(?:{DATE}|{_OPENS}{_YEAR_AND_MONTH})(?=\.?\)? ?(?:생|출생|에 ?태어|\((?:만 ?)?\d\d?세))"

_QUOTED = r"(?<=['\"‘“])\w[\w ]{1,15}(?=['\"’”])"
_KEY = r"[!#-&*-;=?-Z\\^-z~]"  # any on the keyboard but quotation marks and brackets, which enclose a secret
_INSIDE_SECRET = r"[가-힣ㄱ-ㅣ]{1,8}(?![.,~?])(?<![요다야])|[()\[\]{}<>|'\"]{1,2}"
_SPACED_DIGITS = rf"{_OPENS}\d{{1,6}}(?: \d{{1,6}}){{1,7}}{_CLOSES}(?![!-~])"
_PASSWORD = (
    rf"(?!https?:|\d[\d,.:~/-]{{0,40}}+(?:{_COUNTER})|\d\W{{0,9}}+(?![a-z\d]))"  # no link, count or one digit
    r"(?:(?<![가-힣])[가-힣ㄱ-ㅣ]{1,8}(?<![은는]))?"  # the 사랑해 of 사랑해1004
    rf"(?![:=,.]|-+ )(?=[!-~]{{0,8}}[a-z\d]){_KEY}++(?>(?:(?:{_INSIDE_SECRET}){_KEY}++){{0,4}})"
)
_MORE_WORDS = (
    rf"(?:(?<=[a-z]) \d{{4,8}}{_CLOSES}|(?<=[a-z])(?: [a-z\d][!-~]*){{1,3}}(?= ?(?:입니|이?[에예]요|이고"
    rf"|으?로 )))"
)
_BUTTON = "(?:별표?|샵|우물정자?|종|열쇠|호출)"  # of a door's keypad
_DOOR_CODE = (
    rf"{_OPENS}\d{{3,4}} ?{_BUTTON} ?\d{{4,8}}(?![!-~]| ?{_BUTTON})|"
    rf"(?:{_BUTTON} ?)?(?:\d{{1,8}} ?{_BUTTON} ?)?{_OPENS}\d{{3,8}} ?{_BUTTON}(?![가-힣])"
    rf"|{_BUTTON} ?\d{{4,8}}(?![!-~])"
)
SECRET = (
    rf"{_DOOR_CODE}|(?<![!#-&*+\-/-9?-Z\\^-z~])(?:{_SPACED_DIGITS}|{_PASSWORD}{_MORE_WORDS}?)"
    rf"|{_DICTATED}|{_QUOTED}|(?<=: )[가-힣]{{2,8}}(?<![요다음함정경])(?=\n|$)"
)
_MIXED = r"(?=[!-~]{4})(?=[!-~]{0,40}\d)(?=[!-~]{0,40}[a-z#*!@$])"  # digits, and letters or signs
DISTINCT_SECRET = rf"{NO_DATE}(?:{_MIXED}|(?=\d{{4,8}}(?![-.:/]?\d)))(?:{SECRET})"
EXPIRY = (
    rf"{_OPENS}(?:(?:0[1-9]|1[0-2]) ?[/.-]? ?(?:20)?[2-4]\d|{_MONTH} ?월 ?(?:20)?[2-4]\d ?년"
    rf"|(?:20)?[2-4]\d ?(?:년 ?{_MONTH} ?월|[/.-]{_MONTH}))(?! ?\d+ ?일|\d|[-./]\d|원)|{_DICTATED}"
)

HANDLE = (
    r"(?<![\w.@/-])[가-힣]{1,8}(?<![은는])[\d_][a-z\d_]*+"  # 불꽃22
    rf"|(?<![a-z\d_.@/-]){NO_DATE}(?!https?:|www\.)@?[a-z\d_][a-z\d_.\\-]{{2,40}}(?<![.-]){_CLOSES}(?!@)"
)
DISTINCT_HANDLE = rf"(?=@|[a-z]{{2}}[a-z\d.]{{0,40}}[\d_])(?=[!-~]{{5}})(?:{HANDLE})"
AT_HANDLE = (
    r"(?<![a-z\d_.@])@[가-힣]{0,8}(?=[\d_.]{0,20}[a-z])[a-z\d_][a-z\d_.-]{1,40}(?<![.-])"
    r"|(?<![^ \n(])@[가-힣]{4,10}(?<![님씨])(?![\w.])"  # a shorter one may be a name
)
USER_OF_EMAIL = (  # with its provider said apart
    r"(?<![a-z\d_.@/-])[a-z][a-z\d_-]{1,30}(?: ?\. ?[a-z\d_-]{1,30}){0,2}"
    r"(?: ?(?:앳|엣|at|@) ?[a-z가-힣]{2,12}(?: ?(?:\.|닷|점|dot) ?(?:[a-z]{2,3}|컴|넷)){1,2}"
    r"|(?=[ ,]{1,2}(?:네이버|지메일|다음|한메일)))"
)
NICKNAME = (
    rf"(?<=: )\w[\w ]{{1,15}}(?<! )(?= ?(?:$|[\n,/|(]))|{_QUOTED}"
    rf"|(?:(?<=[은는:] )|(?<=:))\w{{2,15}}?(?=입니다|이?[에예]요|이고|인데|이요|이야|\n|$)(?<![뭐떤])"
    rf"|(?<= )[가-힣][\w]{{2,12}}?(?:#\w{{2,5}}|(?<![요다을를은는이가])(?= ?(?:님|입니다|맞|야\b|임\b"
    rf"|이에요|이요)))"
    rf"|{HANDLE}"
)

CODE = rf"{_OPENS}{NO_DATE}(?:[a-z]{{1,4}}[- ]?)?\d(?:-?[a-z\d]){{4,22}}{_CLOSES}"
OFFICIAL_CODE = rf"{_OPENS}[a-z]{{1,2}} ?\d{{4}} \d{{3,4}}{_CLOSES}|{CODE}|제 ?\d[\d-]{{3,15}}(?= ?호)"

MEMBER = (
    rf"{_OPENS}\d{{4}}(?: \d{{4}}){{1,3}}{_CLOSES}"
    rf"|(?=[a-z_-]{{0,8}}\d)(?:{HANDLE})|{CODE}|{_DICTATED}|(?<=\W)[가-힣](?<![제총약])-?\d{{3,8}}{_CLOSES}"
)
DISTINCT_MEMBER = rf"(?=[a-z-]{{0,4}}\d{{5}}){CODE}"
NUMBER = (  # or an IBAN
    rf"{_OPENS}{NO_DATE}(?:\d(?:[- ]?[\do]){{6,15}}|[a-z]{{2}}\d\d(?: ?[a-z\d]{{4}}){{3,7}}"
    rf"(?: ?\d{{1,3}})?){_CLOSES}"
)
ANY_NUMBER = rf"{_OPENS}{NO_DATE}(?:\d{{4}} \d{{4}}|(?:[a-z]{{1,4}}-?)?\d(?:-?[a-z\d]){{3,22}}){_CLOSES}"
LAST_DIGITS = rf"{_OPENS}\d{{4}}(?:\d{{3}})?{_CLOSES}|{_DICTATED}"
DISTINCT_LAST_DIGITS = rf"{_OPENS}(?!19|20)\d{{4}}{_CLOSES}"
PART_OF_RRN = (  # or one that is typed into a form's boxes
    rf"{_OPENS}(?:\d{{6,7}}(?:[- ]?[1-8][\d*]{{0,6}})?|\d(?:[- |]{{1,3}}[\d*]){{5,12}}){_CLOSES}|{_DICTATED}"
)
MOTORCYCLE = (
    rf"{REGION} ?[가-힣]{{2,4}} [가나다라마바사아자차카타파하] ?\d{{4}}{_CLOSES}"  # after its district
)
_CHASSIS = r"(?<![a-z\d])(?=[a-z]{0,11}\d)[a-z\d]{17}(?![a-z\d])"
PLATE = (
    rf"(?:{_OPENS}(?:\d{{2,3}}[ -]?[가-힣][ -]?|임 ?)?|{REGION} ?[가-힣]{{2,4}} ?[가-힣] ?)\d{{4}}{_CLOSES}"
    rf"|{_CHASSIS}|{CODE}"
)

_PAIR = r"(?:\d{1,4}|[a-z])(?: ?[-/] ?|에 |동 ?)\d{3,4}"  # a block and a flat
FLAT = rf"{_OPENS}(?:{_PAIR}(?: ?호)?|\d{{3,4}} ?호)(?![-/.:]?\d|[선점])"
# Words that end in a flat's number, after a cue or a district.
_NO_FIELD = r"(?!전화|연락|휴대|우편|팩스|번호)"
_TO_FLAT = rf"(?:{_NO_FIELD}[가-힣a-z\d()-]{{1,15}}(?<![은는을를요]),? ){{0,7}}?{FLAT}"
_TO_SAID_NUMBER = rf"{REGION}\w* \w+[시군구] [가-힣\d ]{{2,40}}{_SAID}{{2}} ?(?:호|번지)"
ADDRESS = rf"(?=[가-힣]{{2}}){_TO_FLAT}|{_TO_SAID_NUMBER}"
IN_DISTRICT = (
    rf"(?<![가-힣])(?:{REGION} )?(?:[가-힣]{{1,5}}[시군구] ){{1,2}}[가-힣\d]{{1,6}}[동읍면] {_TO_FLAT}"
)

ROMAN_ADDRESS = (  # 123 Teheran-ro 5-gil, Gangnam-gu, Seoul
    r"(?:(?:apt\.?|unit|room|#) ?[\d-]{3,9}, )?(?<![\d-])\d{1,4}(?:-\d{1,3})?,? [a-z]{2,20}-(?:ro|daero"
    r"|gil)\b(?: \d{1,3}[a-z]{0,6}-gil)?"
    r"(?:, [a-z]{2,15}-(?:gu|si|gun|do|dong|eup|myeon)\b){0,3}(?:, (?:seoul|busan|incheon|daegu))?"
)
_HEX = r"[a-f\d]{1,4}"
IPV6_OR_MAC = rf"(?<![\w:])(?:(?:{_HEX}[:-]){{5,7}}{_HEX}|(?:{_HEX}:){{1,6}}(?::{_HEX}){{1,6}})(?![a-z\d:])"
