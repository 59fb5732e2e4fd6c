import pytest

pytest.importorskip("presidio_analyzer")

from spacy_crf_ko.privacy.presidio_recognizer import PresidioRecognizer

TEXT = "😀 홍길동입니다. 010-2345-6789, 주민번호 900101-1234568, 비번 tiger!77"


@pytest.fixture(scope="module")
def engine():
    return PresidioRecognizer().engine()


def found(results):
    return {TEXT[result.start : result.end]: result.entity_type for result in results}


def test_the_engine_reports_presidios_types(engine):
    assert found(engine.analyze(TEXT, language="ko")) == {
        "홍길동": "PERSON",
        "010-2345-6789": "PHONE_NUMBER",
        "900101-1234568": "KR_RRN",
        "tiger!77": "SECRET",
    }


def test_the_engines_options_hold(engine):
    assert found(engine.analyze(TEXT, "ko", ["PERSON"])) == {"홍길동": "PERSON"}
    assert "홍길동" not in found(engine.analyze(TEXT, "ko", allow_list=["홍길동"]))
    results = engine.analyze(
        TEXT, "ko", ["KR_RRN", "SECRET"], score_threshold=0.95, return_decision_process=True
    )
    assert found(results) == {"900101-1234568": "KR_RRN"}
