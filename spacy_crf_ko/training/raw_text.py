"""The reader that turns well-spaced raw text into examples for `crf_spacer`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import InputError
from ..formats.text import open_text
from ..korean.spacing import squeeze


@dataclass
class SpacingCorpus:
    """Each line of a text file, without its spaces, against the line as it is."""

    path: Path | None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError("The config names no corpus: give --paths.train and --paths.dev.")
        is_empty = True
        with open_text(self.path) as file:
            for line in filter(None, map(str.strip, file)):
                is_empty = False
                # The spacer reads only the text, so one token each will do.
                yield Example(*(Doc(nlp.vocab, [text], [False]) for text in (squeeze(line), line)))
        if is_empty:
            raise InputError(f"{self.path}: holds no text.")
