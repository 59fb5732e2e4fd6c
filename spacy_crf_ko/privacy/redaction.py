"""Replace personal information, and put it back."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple, overload

from ..errors import InputError
from ..pipeline.draft import Mention
from .cue_words import NAME
from .finder import DEFAULT_THRESHOLD, LONGEST_TEXT, Finder
from .headings import HEADER, cells_in_text
from .repeats import SURE, repeats_of
from .review import RedactionReport
from .styles import LITERAL, PLACEHOLDER, Replacer, Style, is_placeholder, replacements

if TYPE_CHECKING:
    from spacy.language import Language

Found = list[list[Mention]]  # by text
_STYLES = {style.value: style for style in Style}
_PAGE = 20_000  # characters that are read at once
_LEAD_IN = 300  # characters before a page, whose questions it may answer
_REVIEWED = 0.2  # of the threshold: a guess this likely is a near miss


class Pages(NamedTuple):
    """A conversation in parts that can be read apart."""

    joined: str
    texts: list[str]  # each after a lead-in, which repeats the last lines of the one before
    starts: list[tuple[int, int]]  # of each lead-in and of the page proper, in `joined`


@overload
def redact(
    text: str,
    labels: Iterable[str] | None = ...,
    *,
    mapping: dict[str, str] | None = ...,
    threshold: float = ...,
    nlp: "Language | None" = ...,
    style: str = ...,
    report: RedactionReport | None = ...,
) -> str: ...
@overload
def redact(
    text: list[str],
    labels: Iterable[str] | None = ...,
    *,
    mapping: dict[str, str] | None = ...,
    threshold: float = ...,
    nlp: "Language | None" = ...,
    style: str = ...,
    report: RedactionReport | None = ...,
) -> list[str]: ...
def redact(
    text: str | list[str],
    labels: Iterable[str] | None = None,
    *,
    mapping: dict[str, str] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    nlp: "Language | None" = None,
    style: str = Style.NUMBERED,
    report: RedactionReport | None = None,
) -> str | list[str]:
    """Mask the names and identifiers in a text, or in a list of texts that form one conversation.

    A `mapping` is filled with {replacement: original} for `restore`, and its entries are used again.
    A name is masked when its probability reaches `threshold`. `style` is numbered, partial or fake.
    """
    texts = [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
    for number, each in enumerate(texts, 1):
        if not isinstance(each, str):
            raise InputError(f"Text {number} is {type(each).__name__}, not a string.")
        if len(each) > LONGEST_TEXT:
            raise InputError(f"Text {number} is over {LONGEST_TEXT:,} characters: split it into lines.")
    finder = _default_finder(threshold) if labels is None and nlp is None else Finder(labels, threshold, nlp)
    redactor = Redactor(finder, style, mapping, report)
    pages = pages_of(texts, finder)
    masked = redactor.conversation(texts, pages, [finder([page])[0] for page in pages.texts])
    return masked[0] if isinstance(text, str) else masked


@lru_cache(maxsize=8)
def _default_finder(threshold: float) -> Finder:
    return Finder(None, threshold)


def restore(text: str, mapping: Mapping[str, str]) -> str:
    """Undo `redact`, in its output or in any text that quotes its placeholders or stand-ins."""
    parts, done = [], 0
    for start, end in replacements(text, mapping):
        parts += [text[done:start], mapping[text[start:end]]]
        done = end
    return "".join(parts) + text[done:]


class Redactor:
    """One job of masking, in which a string has one replacement throughout."""

    def __init__(
        self,
        finder: Finder,
        style: str = Style.NUMBERED,
        mapping: dict[str, str] | None = None,
        report: RedactionReport | None = None,
    ) -> None:
        if style not in _STYLES:
            raise InputError(f"No style is called {style!r}: choose from {', '.join(Style)}.")
        if style == Style.PARTIAL and mapping is not None:
            raise InputError("Partial masks can't be undone, so they take no mapping.")
        self.finder, self._report = finder, report
        self._replacer = Replacer(_STYLES[style], {} if mapping is None else mapping, finder.available)
        self._known: dict[str, str] = {}
        for key, original in (mapping or {}).items():
            match = PLACEHOLDER.fullmatch(key)
            if key != original and not (match and match[1] == LITERAL):
                self._known[original] = match[1] if match else NAME if key.isalpha() else "ID"

    def conversation(
        self, texts: Sequence[str], pages: Pages, found: Found, name: str = "text ", first: int = 1
    ) -> list[str]:
        """Mask texts that go on from any earlier ones, given what the finder `found` on their `pages`.

        The report calls them by `name` and a number, from `first` on.
        """
        spans = spans_of(self.finder, texts, pages, found, self._known)
        for text, mentions in zip(texts, spans, strict=True):
            self._known |= {text[m.start : m.end]: m.label for m in mentions if (m.confidence or 0.0) >= SURE}
        return self.cells([(text, spans[i], f"{name}{first + i}") for i, text in enumerate(texts)])

    def cells(self, cells: Sequence[tuple[str, list[Mention], str]]) -> list[str]:
        """Mask (text, spans, where it stands) triples whose spans have been found."""
        literals = [self._replacer.reserve(text) for text, _, _ in cells]
        return [
            self._mask(text, spans, held, where)
            for (text, spans, where), held in zip(cells, literals, strict=True)
        ]

    def _mask(self, text: str, mentions: list[Mention], literals: list[tuple[int, int]], where: str) -> str:
        if not mentions and not literals:
            return text
        spans = merged(
            chain(filter(self.finder.is_masked, mentions), (Mention(*span, LITERAL) for span in literals))
        )
        parts, done = [], 0
        for start, end, label, *_ in spans:
            parts += [text[done:start], self._replacer(text[start:end], label)]
            done = end
        if self._report is not None:
            starts = [span.start for span in spans]
            for span in spans:
                if span.label != LITERAL:
                    self._report.add(where, text, span, True)
            for miss in mentions:
                before = bisect_right(starts, miss.end - 1)
                is_left = not before or spans[before - 1].end <= miss.start
                if is_left and (miss.confidence or 0.0) >= _REVIEWED * self.finder.threshold:
                    self._report.add(where, text, miss, False)
        return "".join(parts) + text[done:]


def pages_of(texts: Sequence[str], finder: Finder) -> Pages:
    """Join a conversation's texts, and cut them at the ends of lines."""
    pages = Pages(joined := blanked("\n".join(texts), finder), [], [])
    start = 0
    while start < len(joined):
        lead_in = joined.find("\n", start - _LEAD_IN, start) + 1 if start else 0
        end = joined.find("\n", start + _PAGE) + 1 or len(joined)
        pages.texts.append(joined[lead_in:end])
        pages.starts.append((lead_in, start))
        start = end
    return pages


def spans_of(
    finder: Finder, texts: Sequence[str], pages: Pages, found: Found, known: Mapping[str, str]
) -> Found:
    """The spans in each text of a conversation, with their repeats and the guesses that fall short."""
    cells = list(cells_in_text(pages.joined))
    mentions = [Mention(*hit) for hit in cells if hit[2] in finder.labels]
    for on_page, (lead_in, start) in zip(found, pages.starts, strict=True):
        if start:
            on_page = [
                Mention(m.start + lead_in, m.end + lead_in, *m[2:])
                for m in on_page
                if m.end + lead_in > start
            ]
        mentions += on_page
    if headers := [bound for hit in cells if hit[2] == HEADER for bound in hit[:2]]:
        mentions = [m for m in mentions if bisect_right(headers, m.start) % 2 == 0 or _is_no_heading(m)]
    mentions += repeats_of(pages.joined, mentions, finder.threshold, known)
    if len(texts) == 1:
        return [mentions]
    return apart(mentions, list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0)), texts)


def _is_no_heading(mention: Mention) -> bool:
    """False for a weak guess in a line of headings, and for a heading taken for the value of a cue."""
    return (mention.confidence or 0.0) > 0.5 if mention.guessed else mention.label not in ("ID", "SECRET")


def blanked(text: str, finder: Finder) -> str:
    """The text with its placeholders out of sight, so that masking it again changes nothing."""
    return PLACEHOLDER.sub(lambda m: "…" * len(m[0]) if is_placeholder(m, finder.available) else m[0], text)


def apart(mentions: Iterable[Mention], starts: Sequence[int], texts: Sequence[str]) -> Found:
    """Share the spans of a joined text out to its `texts`, which begin at `starts`."""
    found: Found = [[] for _ in texts]
    for mention in mentions:
        for index in range(
            max(bisect_right(starts, mention.start) - 1, 0), bisect_right(starts, mention.end)
        ):
            start, end = (
                max(mention.start - starts[index], 0),
                min(mention.end - starts[index], len(texts[index])),
            )
            if start < end:
                found[index].append(Mention(start, end, *mention[2:]))
    return found


def merged(mentions: Iterable[Mention]) -> list[Mention]:
    """Overlapping spans become one, labelled like the first and longest, or else the surest."""
    spans: list[Mention] = []
    for mention in sorted(
        mentions, key=lambda m: (m.start, -m.end, m.label == "ACCOUNT", -(m.confidence or 0))
    ):
        if not spans or mention.start >= spans[-1].end:
            spans.append(mention)
        elif mention.end > spans[-1].end:
            spans[-1] = spans[-1]._replace(end=mention.end)
    return spans
