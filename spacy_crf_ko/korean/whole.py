"""Stretches of text that are never cut: addresses, hashtags, mentions and numbers."""

import re

_PARTICLE = (
    r"(?:에서|에|으로|로|을|를|은|는|이|가|와|과|의|도|입니다|이에요|예요|인데|이고)[도는요]?(?![가-힣])"
)
_PATH = rf"(?:[!#-&*-;=?-Z^-z~]|\([!-'*-~]*\)|(?<=[/=_+#])(?!{_PARTICLE})[가-힣]+)*(?<![.,:;!?~^*])"
_DOMAIN = (
    r"(?:[a-z0-9-]{1,63}\.){1,8}(?:com|net|org|edu|gov|info|biz|kr|io|ai|me|tv|ly|co|app|dev)(?![a-z0-9])"
)

# Each starts at the edge of a run, or has bounded repeats, so that matching takes linear time.
URL = (
    rf"(?i:(?:(?:https?|ftp)://[a-z0-9가-힣]|www\.[a-z0-9]){_PATH}|(?<![a-z0-9.-]){_DOMAIN}(?:[/?:]{_PATH})?)"
)
EMAIL = r"(?<![A-Za-z0-9_])[A-Za-z0-9_][A-Za-z0-9_.+%-]{0,63}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}"
HASHTAG = r"(?<![A-Za-z0-9])#\d{0,20}[^\W\d]\w*"
MENTION = r"(?<![A-Za-z0-9])@(?:[A-Za-z0-9_]+(?:\.[A-Za-z0-9_]+)*|[가-힣]+)"
NUMBER = r"(?<![0-9])(?:[0-9]{1,3}(?:,[0-9]{3}(?![0-9]))+(?:\.[0-9]+)?|[0-9]++(?:\.[0-9]+)+)"

_WHOLE = re.compile(rf"(?=[A-Za-z0-9_#@])(?:{EMAIL}|{URL}|{HASHTAG}|{MENTION}|{NUMBER})")
_HINT = re.compile(r"[#@.,:][\w/]")  # ten times as fast, and rules out most words


def whole_spans(cleaned_text: str) -> list[tuple[int, int]]:
    spans, done = [], 0
    while hint := _HINT.search(cleaned_text, done):  # no stretch holds a space, so only its word is searched
        start = max(cleaned_text.rfind(" ", done, hint.start()), done)
        space = cleaned_text.find(" ", hint.end())
        done = len(cleaned_text) if space < 0 else space
        spans += [match.span() for match in _WHOLE.finditer(cleaned_text, start, done)]
    return spans
