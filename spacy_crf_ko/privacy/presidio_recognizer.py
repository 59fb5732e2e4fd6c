"""What `redact` finds, as a recogniser for Microsoft Presidio."""

from collections.abc import Iterable
from typing import Any

from spacy.language import Language

from ..bundled import blank
from ..errors import require_extra
from .finder import DEFAULT_THRESHOLD, Finder
from .redaction import merged, pages_of, spans_of

require_extra("The recogniser for Presidio", "presidio_analyzer", "presidio")

from presidio_analyzer import AnalyzerEngine, EntityRecognizer, RecognizerRegistry, RecognizerResult  # noqa: E402
from presidio_analyzer.nlp_engine import SpacyNlpEngine  # noqa: E402

# Presidio's name for each label, or one in its manner where it has none.
ENTITIES = {
    "PS": "PERSON",
    "PHONE": "PHONE_NUMBER",
    "EMAIL": "EMAIL_ADDRESS",
    "CARD": "CREDIT_CARD",
    "IP": "IP_ADDRESS",
    "RRN": "KR_RRN",
    "BRN": "KR_BRN",
    "CRN": "KR_CRN",
    "PASSPORT": "KR_PASSPORT",
    "LICENSE": "KR_DRIVER_LICENSE",
    "PLATE": "KR_VEHICLE_PLATE",
    "INSURANCE": "KR_HEALTH_INSURANCE",
    "CUSTOMS": "KR_CUSTOMS_ID",
    "ACCOUNT": "KR_BANK_ACCOUNT",
    "BIRTH": "DATE_OF_BIRTH",
    "ID": "USER_ID",
    "LC": "LOCATION",
    "OG": "ORGANIZATION",
    "DT": "DATE_TIME",
    "TI": "DATE_TIME",
}


class PresidioRecognizer(EntityRecognizer):
    """Finds Korean personal information for Presidio. The arguments are those of `redact`."""

    def __init__(
        self,
        labels: Iterable[str] | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        nlp: Language | None = None,
    ) -> None:
        self._finder = Finder(labels, threshold, nlp)
        entities = sorted({ENTITIES.get(label, label) for label in self._finder.labels})
        super().__init__(entities, supported_language="ko")

    def load(self) -> None:
        """The weights are read when they are first needed."""

    def analyze(
        self, text: str, entities: list[str] | None = None, nlp_artifacts: Any = None
    ) -> list[RecognizerResult]:
        finder = self._finder
        pages = pages_of([text], finder)
        (spans,) = spans_of(finder, [text], pages, [finder([page])[0] for page in pages.texts], {})
        wanted = (span for span in spans if not entities or ENTITIES.get(span.label, span.label) in entities)
        return [
            RecognizerResult(
                ENTITIES.get(span.label, span.label), span.start, span.end, span.confidence or 1.0
            )
            for span in merged(filter(finder.is_masked, wanted))
        ]

    def engine(self) -> AnalyzerEngine:
        """A Korean `AnalyzerEngine` with this recogniser alone, which downloads no spaCy model."""
        nlp_engine = SpacyNlpEngine([{"lang_code": "ko", "model_name": "spacy_crf_ko"}])
        nlp_engine.nlp = {"ko": blank()}  # type: ignore[assignment]
        registry = RecognizerRegistry([self], supported_languages=["ko"])
        return AnalyzerEngine(registry, nlp_engine, supported_languages=["ko"])
