"""What `redact` hides, what it masks in vain and how fast it is, beside ko-pii."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import ko_pii
import typer

from spacy_crf_ko import redact
from spacy_crf_ko.formats import Entity, read_records
from spacy_crf_ko.formats.inline import parse_markup
from spacy_crf_ko.privacy.finder import DEFAULT_THRESHOLD

MARKED = Path(__file__).parent.parent / "corpus" / "privacy-test.txt"
Document = tuple[str, list[Entity]]
Spans = list[tuple[int, int]]


def documents(path: Path) -> dict[str, list[Document]]:
    """By genre. A document starts with a line such as `# forms`; each review is one."""
    genres = defaultdict(list)
    for block in re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
        genre, _, text = block.strip().partition("\n")
        genres[genre] += map(parse_markup, text.split("\n") if genre == "reviews" else [text])
    return genres


def our_spans(text: str, threshold: float = DEFAULT_THRESHOLD) -> Spans:
    """Read from the masked text, so that what counts is what a user gets."""
    mapping: dict[str, str] = {}
    spans, shift = [], 0
    for match in re.finditer(r"\[\w+_\d+\]", redact(text, mapping=mapping, threshold=threshold)):
        original = mapping.get(match[0], match[0])
        spans.append((match.start() + shift, match.start() + shift + len(original)))
        shift += len(original) - len(match[0])
    return spans


def peer_spans(text: str) -> Spans:
    """All that ko-pii detects, which is more than its default mode masks."""
    return [(found.start, found.end) for found in ko_pii.detect_all(text)]


def score(marked: list[Document], find: Callable[[str], Spans], errors: bool) -> str:
    """An item is left if any letter or digit of it is. A mask is in vain if it touches no item."""
    counts: Counter[str] = Counter()
    for text, items in marked:
        spans = find(text)
        hidden = {i for span in spans for i in range(*span)}
        personal = {i for item in items for i in range(item.start, item.end)}
        left = [e for e in items if any(text[i].isalnum() and i not in hidden for i in range(e.start, e.end))]
        vain = [span for span in spans if personal.isdisjoint(range(*span))]
        counts.update(items=len(items), left=len(left), masks=len(spans), vain=len(vain), changed=bool(spans))
        for kind, (start, end, *_) in [*(("left", e) for e in left), *(("vain", s) for s in vain)] * errors:
            print(
                "   ",
                kind,
                repr(f"{text[max(start - 15, 0) : start]}<{text[start:end]}>{text[end : end + 10]}"),
            )
    if not counts["items"]:
        return f"{counts['changed']} of {len(marked)} changed"
    return "{left} of {items} items left, {vain} of {masks} masks in vain".format_map(counts)


def compare_speed(texts: list[str]) -> None:
    tools = {"ours": redact, "ko-pii": ko_pii.Anonymizer().process, "ko-pii's detection": ko_pii.detect_all}
    seconds = dict.fromkeys(tools, float("inf"))
    for _ in range(7):
        for name, tool in tools.items():
            started = time.process_time()
            for text in texts:
                tool(text)
            seconds[name] = min(seconds[name], time.process_time() - started)
    for name, taken in seconds.items():
        each = 1e6 * taken / sum(map(len, texts))
        print(f"  {name}: {each:.2f} µs a character, {taken / seconds['ours']:.2f} times ours")


def main(
    marked: Annotated[Path, typer.Option(help="Documents with their personal items marked.")] = MARKED,
    data: Annotated[Path | None, typer.Option(help="The corpus folder, to measure on KLUE too.")] = None,
    threshold: float = DEFAULT_THRESHOLD,
    errors: Annotated[bool, typer.Option(help="List our mistakes.")] = False,
) -> None:
    genres = documents(marked)
    whole = [text for genre, texts in genres.items() if genre != "reviews" for text, _ in texts]
    if data:
        lodging = read_records(data / "klue-dp" / "dev.tsv")
        genres["KLUE-DP's lodging reviews"] = [(record.text, []) for record in lodging[1000:]]
        genres["KLUE-NER's people"] = [
            (record.text, [entity for entity in record.entities or () if entity.label == "PS"])
            for record in read_records(data / "klue-ner" / "dev.tsv")
        ]
    for genre, texts in genres.items():
        print(f"{genre}\n  ours:", score(texts, lambda text: our_spans(text, threshold), errors))
        print("  ko-pii:", score(texts, peer_spans, False))
        if not any(items for _, items in texts):
            plain = [text for text, _ in texts]
            masked = redact(plain, threshold=threshold)
            print("  ours, in one list:", sum(map(str.__ne__, plain, masked)), "changed")
    print("a document at a time")
    compare_speed(whole)


if __name__ == "__main__":
    typer.run(main)
