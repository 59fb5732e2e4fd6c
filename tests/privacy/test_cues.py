"""What only its surroundings make personal, and the ordinary words that must stay."""

import re
import unicodedata
from pathlib import Path

import pytest

from spacy_crf_ko import redact
from spacy_crf_ko.formats.inline import MARKUP

LINES = Path(__file__).with_name("cued.txt").read_text("utf-8").splitlines()


def marked(text):
    mapping = {}
    masked = redact(text, mapping=mapping)
    return re.sub(r"\[(\w+)_\d+\]", lambda match: f"<{mapping[match[0]]}:{match[1]}>", masked)


@pytest.mark.parametrize("line", LINES)
def test_masks_exactly_what_is_marked(line):
    expected = line.replace("⏎", "\n")
    for retyped in (expected, unicodedata.normalize("NFD", expected), expected.replace("\n", "\r\n")):
        assert marked(MARKUP.sub(r"\1", retyped)) == retyped
