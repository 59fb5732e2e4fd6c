import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import spacy_crf_ko
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.training.calibration import calibrate, calibration_error, fit_platt
from spacy_crf_ko.training.examples import record_example


def test_the_error_weighs_each_bin_by_its_size():
    assert calibration_error([0.9, 1.0, 0.95, 0.25], [1, 1, 0, 0]) == pytest.approx((0.85 + 0.25) / 4)


def test_platts_line_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    odds = rng.uniform(-3, 12, 20_000)
    correct = rng.random(len(odds)) < 1 / (1 + np.exp(-0.5 * odds - 0.3))
    peer = LogisticRegression(C=1e6).fit(odds[:, None], correct)
    expected = [peer.coef_.item(), peer.intercept_.item()]
    assert fit_platt(1 / (1 + np.exp(-odds)), correct) == pytest.approx(expected, abs=0.01)
    assert fit_platt(np.zeros(0), np.zeros(0, bool)) == [1, 0]


def test_entities_carry_the_confidences_that_were_calibrated(sample):
    nlp, records = spacy_crf_ko.load(enable=["crf_ner"]), read_records(sample / "ner-dev.tsv")
    nlp.get_pipe("crf_ner").threshold = 0
    error = calibrate(nlp.get_pipe("crf_ner"), [record_example(nlp, record) for record in records])
    judged = [
        (e._.confidence, (e.start_char, e.end_char, e.label_) in record.entities)
        for record in records
        for e in nlp(record.text).ents
    ]
    assert calibration_error(*zip(*judged, strict=True)) == pytest.approx(error, abs=1e-4)
