"""The reader that turns well-spaced raw text into examples for `crf_spacer`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import InputError
from ..formats.text import open_text
from ..korean.spacing import squeeze


def spacing_example(vocab: Vocab, line: str) -> Example:
    """The spacer reads only text, so one token a side will do."""
    return Example(*(Doc(vocab, [text], [False]) for text in (squeeze(line), line)))


@dataclass
class SpacingCorpus:
    """Each line of a text file, without its spaces, against the line as it is."""

    path: Path | None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError("The config names no corpus: give --paths.train and --paths.dev.")
        vocab, is_empty = Vocab(), True  # not the pipeline's, which would keep and save every line
        with open_text(self.path) as file:
            for line in filter(None, map(str.strip, file)):
                is_empty = False
                yield spacing_example(vocab, line)
        if is_empty:
            raise InputError(f"{self.path}: holds no text.")
