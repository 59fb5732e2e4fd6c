import itertools
import pickle

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn_crfsuite import metrics as their_metrics

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.estimator import CRFEstimator, metrics, scorers

CONVERGED = {"delta": 0.0, "max_iterations": 300}


def assert_same_weights(first, second, tolerance=0.02):
    for name in ("state_features_", "transition_features_"):
        a, b = getattr(first, name), getattr(second, name)
        assert max(abs(a.get(key, 0) - b.get(key, 0)) for key in a.keys() | b.keys()) < tolerance


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"c1": 0.3, "c2": 0.1, "all_possible_transitions": True},
        {"all_possible_states": True},
        {"min_freq": 2},
    ],
    ids=str,
)
def test_lbfgs_reaches_crfsuites_model(corpus, settings):
    X, y = corpus
    ours, theirs = (kind(**settings, **CONVERGED).fit(X, y) for kind in (CRFEstimator, sklearn_crfsuite.CRF))
    assert_same_weights(ours, theirs)
    assert len(ours.state_features_) == pytest.approx(len(theirs.state_features_), rel=0.02)
    assert ours.classes_ == theirs.classes_
    assert ours.training_log_.last_iteration["loss"] == pytest.approx(
        theirs.training_log_.last_iteration["loss"], rel=1e-4
    )
    assert metrics.flat_accuracy_score(theirs.predict(X), ours.predict(X)) > 0.99
    for a, b in zip(ours.predict_marginals_single(X[0]), theirs.predict_marginals_single(X[0]), strict=True):
        assert a == pytest.approx(b, abs=0.01)


@pytest.mark.parametrize(
    "settings",
    [{"algorithm": name} for name in ("l2sgd", "ap", "pa", "arow")]
    + [{"algorithm": "pa", "pa_type": n} for n in (0, 2)],
    ids=str,
)
def test_online_algorithms_are_as_good_as_crfsuites(corpus, settings):
    X, y = corpus
    ours, theirs = (
        kind(**settings, max_iterations=20).fit(X[:90], y[:90])
        for kind in (CRFEstimator, sklearn_crfsuite.CRF)
    )
    assert ours.score(X[:90], y[:90]) > theirs.score(X[:90], y[:90]) - 0.05
    assert ours.score(X[90:], y[90:]) > theirs.score(X[90:], y[90:]) - 0.07


def test_sgd_reaches_the_same_optimum(corpus):
    assert_same_weights(
        CRFEstimator("l2sgd", max_iterations=60, period=0).fit(*corpus), CRFEstimator().fit(*corpus), 0.1
    )


def test_the_perceptron_averages_over_every_step():
    X, y = [[{"x": 1.0}, {"z": 1.0}]], [["A", "B"]]
    # One mistake, in the first of four steps: "A A" for "A B". The mean of four equal weights is that weight.
    ours = CRFEstimator("ap", all_possible_states=True, max_iterations=4).fit(X, y)
    assert ours.state_features_ == {("z", "A"): -1, ("z", "B"): 1}
    assert ours.transition_features_ == {("A", "B"): 1}


def test_an_unseen_place_is_tagged_from_its_neighbours():
    def features(words):
        padded = ["<s>", *words, "</s>"]
        return [
            {"word": w, "suffix": w[-1], "previous": padded[i], "next": padded[i + 2]}
            for i, w in enumerate(words)
        ]

    sentences = [
        "삼성전자 는 수원 에 있다",
        "현대차 는 울산 에 있다",
        "네이버 는 성남 에 있다",
        "포스코 는 포항 에 있다",
    ]
    tags = ["B-ORG", "O", "B-LOC", "O", "O"]
    crf = CRFEstimator(c1=0.1, c2=0.1).fit([features(s.split()) for s in sentences], [tags] * 4)
    assert crf.predict_single(features(["카카오", "는", "판교", "에", "있다"])) == tags


@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd"])
def test_a_weight_counts_as_repeats(corpus, algorithm):
    (X, y), repeats = (part[:45] for part in corpus), [0, 1, 2] * 15
    weighted = CRFEstimator(algorithm, max_iterations=100).fit(X, y, sample_weight=repeats)
    repeated = CRFEstimator().fit(
        *([s for s, n in zip(part, repeats, strict=True) for _ in range(n)] for part in (X, y))
    )
    assert weighted.classes_ == repeated.classes_
    assert_same_weights(weighted, repeated, 0.1)


@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd", "ap"])
def test_partial_labels(algorithm):
    """The word "b" is never labelled outright, but only B is in both of its sets."""
    X = [[["a"], ["b"], ["c"]]] * 4
    y = [["A", {"A", "B"}, None], [None, ["B", "C"], "C"]] * 2
    crf = CRFEstimator(algorithm, max_iterations=30).fit(X, y)
    assert crf.predict_single(X[0]) == ["A", "B", "C"]
    assert crf.score(X, y) == 1


def test_warm_start_goes_on_from_the_last_model(corpus):
    X, y = corpus
    crf = CRFEstimator(warm_start=True).fit(X, y)
    loss, before = crf.training_log_.last_iteration["loss"], pickle.loads(pickle.dumps(crf))
    crf.set_params(max_iterations=1).fit(X[::-1], y[::-1])
    assert_same_weights(crf, before)
    crf.fit([*X, [{"new": 1}]], [*y, ["NEW"]])
    assert crf.classes_ == [*before.classes_, "NEW"]
    assert crf.training_log_.last_iteration["loss"] < 1.05 * loss
    assert crf.state_features_["new", "NEW"] > 0


def test_threads_agree(corpus):
    one, three = (CRFEstimator(n_jobs=n, max_iterations=10).fit(*corpus) for n in (1, 3))
    assert_same_weights(one, three, 1e-3)


def test_nbest_lists_every_path_with_its_probability():
    X = [[{"a": 1}, {"b": 1}, {"a": 0.5}]]
    crf = CRFEstimator(c2=0.5, all_possible_transitions=True).fit(X, [list("ABB")])
    masses = {
        path: np.exp(
            sum(
                crf.state_features_.get((name, label), 0) * value
                for item, label in zip(X[0], path, strict=True)
                for name, value in item.items()
            )
            + sum(crf.transition_features_[pair] for pair in itertools.pairwise(path))
        )
        for path in itertools.product("AB", repeat=3)
    }
    paths, nothing = crf.predict_nbest([*X, []], 20)
    assert [tuple(path) for path, _ in paths] == sorted(masses, key=masses.get, reverse=True)
    assert [p for _, p in paths] == pytest.approx(
        [masses[tuple(path)] / sum(masses.values()) for path, _ in paths], abs=1e-6
    )
    assert nothing == [([], 1.0)]


@pytest.mark.parametrize("objective", ["local", "softmax", "hinge"])
def test_other_objectives_learn(corpus, objective):
    crf = CRFEstimator(
        "l2sgd" if objective == "hinge" else "lbfgs", c2=0.1, max_iterations=15, objective=objective
    )
    assert crf.fit(*corpus).score(*corpus) > 0.8
    assert bool(crf.transition_features_) == (objective != "softmax")


def test_model_selection_pickle_and_files(corpus, tmp_path):
    X, y = corpus
    for scoring in (None, scorers.sequence_accuracy, make_scorer(metrics.flat_f1_score, average="weighted")):
        search = GridSearchCV(
            CRFEstimator(max_iterations=8),
            {"c1": np.array([100, 0.01])},
            cv=2,
            scoring=scoring,
            error_score="raise",
        )
        assert search.fit(X, y).best_params_ == {"c1": 0.01}
    crf = search.best_estimator_
    crf.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(crf)), CRFEstimator.load(tmp_path / "model")):
        assert copy.state_features_ == crf.state_features_ and copy.get_params() == crf.get_params()
        assert copy.predict_marginals(X).tolist() == crf.predict_marginals(X).tolist()
    with pytest.raises(NotFittedError):
        clone(crf).predict(X)
    (tmp_path / "pickled").write_bytes(pickle.dumps(crf))
    with pytest.raises(InputError, match="not a model"):
        CRFEstimator.load(tmp_path / "pickled")


def test_it_takes_every_parameter_and_metric_of_sklearn_crfsuite(corpus, capsys):
    X, y = corpus
    crf = CRFEstimator(**sklearn_crfsuite.CRF(max_iterations=3, verbose=True).get_params()).fit(
        iter(X), iter(y), X, y
    )
    assert crf.training_log_.last_iteration["item_accuracy_float"] == pytest.approx(crf.score(X, y))
    assert len(capsys.readouterr().out.splitlines()) == 3
    guesses, average = crf.predict(X), {"average": "macro", "zero_division": 0}
    for name, options in [
        ("flat_accuracy_score", {}),
        ("sequence_accuracy_score", {}),
        ("flat_classification_report", {"labels": ["T1"], "zero_division": 0}),
        ("flat_fbeta_score", {"beta": 2, **average}),
        *((f"flat_{measure}_score", average) for measure in ("precision", "recall", "f1")),
    ]:
        assert getattr(metrics, name)(y, guesses, **options) == getattr(their_metrics, name)(
            y, guesses, **options
        )


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"algorithm": "LBFGS", "max_iterations": 3.0, "c2": "0.5"}, {"max_iterations": 3, "c2": 0.5}),
        ({"algorithm": "averaged-perceptron"}, {"algorithm": "ap"}),
        ({"algorithm": "passive-aggressive", "pa_type": 2.0}, {"algorithm": "pa", "pa_type": 2}),
    ],
    ids=str,
)
def test_parameters_may_be_spelled_as_for_crfsuite(corpus, given, meant):
    X, y = (part[:20] for part in corpus)
    sklearn_crfsuite.CRF(**given).fit(X, y)
    assert CRFEstimator(**given).fit(X, y).state_features_ == CRFEstimator(**meant).fit(X, y).state_features_


@pytest.mark.parametrize(
    "wrap",
    [
        pycrfsuite.ItemSequence,
        iter,
        tuple,
        lambda items: [item["word"] for item in items],
    ],
    ids=["ItemSequence", "generator", "tuple", "string items"],
)
def test_sequences_may_be_whatever_crfsuite_takes(corpus, wrap):
    X, y = (part[:20] for part in corpus)
    ours, theirs = (
        kind(**CONVERGED).fit(map(wrap, X), map(iter, y)) for kind in (CRFEstimator, sklearn_crfsuite.CRF)
    )
    assert_same_weights(ours, theirs)
    assert ours.predict(map(wrap, X)).tolist() == theirs.predict(map(wrap, X)).tolist()


def test_the_log_has_crfsuites_figures(corpus):
    X, y = corpus
    ours, theirs = (
        kind(**CONVERGED).fit(X[:110], y[:110], X[110:], y[110:]).training_log_
        for kind in (CRFEstimator, sklearn_crfsuite.CRF)
    )
    assert ours.featgen_num_features == theirs.featgen_num_features
    ours, theirs = ours.last_iteration, theirs.last_iteration
    assert ours.keys() == theirs.keys()
    for label, score in theirs["scores"].items():
        assert ours["scores"][label] == pytest.approx(score, abs=1e-3)
    for key in ours.keys() - {"num", "time", "scores", "error_norm", "linesearch_trials", "linesearch_step"}:
        assert ours[key] == pytest.approx(theirs[key], rel=1e-3), key


@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd", "ap"])
def test_empty_things(algorithm):
    crf = CRFEstimator(algorithm, max_iterations=3).fit([[], [{}, {}], []], [[], ["A", "A"], []])
    assert crf.predict([[], [{"unseen": 1}]]).tolist() == [[], ["A"]]
    assert crf.predict([]).tolist() == [] and crf.state_features_ == {}


@pytest.mark.parametrize(
    ("message", "settings", "arguments"),
    [
        ("X has 1 sequences and y has 2", {}, {"y": [["A"], ["B"]]}),
        (r"X\[0\] has 1 items and y\[0\] has 2", {}, {"y": [["A", "B"]]}),
        ("A label is a string", {}, {"y": [[3]]}),
        ("nothing to learn", {}, {"y": [[None]]}),
        ("nothing to learn", {}, {"X": [], "y": []}),
        (r"X\[0\]: expected a list of items", {}, {"X": [{"a": 1}]}),
        (r"X\[0\]\[0\]: 'b': None is not a feature", {}, {"X": [[{"a": 1, "b": None}]]}),
        ("sample_weight", {}, {"sample_weight": [-1]}),
        ("both X_dev and y_dev", {}, {"X_dev": []}),
        ("algorithm must be one of", {"algorithm": "adam"}, {}),
        ("ap has no parameter c1", {"algorithm": "ap", "c1": 0.1}, {}),
        ("c2 must be a number from 0", {"c2": -1}, {}),
        ("max_iterations must be a whole number above 0", {"max_iterations": 0}, {}),
        ("With lbfgs, objective must be", {"objective": "hinge"}, {}),
        ("model_filename", {"model_filename": "model.crfsuite"}, {}),
    ],
)
def test_errors_say_what_is_wrong(message, settings, arguments):
    with pytest.raises(InputError, match=message):
        CRFEstimator(**settings).fit(**{"X": [[{"a": 1}]], "y": [["A"]]} | arguments)
