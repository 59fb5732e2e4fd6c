import pickle
import random
from collections import Counter, OrderedDict, defaultdict

import numpy as np
import pycrfsuite
import pytest

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.estimator.vocabulary import Vocabulary


def spelled(items):
    vocabulary = Vocabulary()
    bounds, attributes, values, _ = vocabulary.encode([items], grow=True)
    names, result = vocabulary.names(), [Counter() for _ in items]
    for item, attribute, value in zip(
        np.repeat(np.arange(len(items)), np.diff(bounds)), attributes, values, strict=True
    ):
        result[item][names[attribute]] += value
    return [dict(item) for item in result]


@pytest.mark.parametrize(
    "item",
    [
        {},
        {"word": "수원😀", "": "", "n": 3, "x": -1.0, "yes": True, "no": False},
        ["a", "b=c"],
        ("a", "b"),
        {"a", "b"},
        {"in": {"a": "b", "deeper": {"n": 0.5, "list": ["x", "y"]}, "after": 2}, "set": {"s"}, "last": 1},
        {"in": {"list": ["x", "y"], "empty": {}, "after": 2}, "last": 1},
        {b"raw": b"bytes"},
        {"f": np.float32(0.5), "d": np.float64(2), "b": np.True_, "h": np.float16(2)},
        defaultdict(int, a=1),
        OrderedDict(a="b"),
        {"a": {"b": {"c": {"d": {"e": {"f": {"g": {"h": {"i": {"j": 1}}}}}}}}}},
        "word",
        {"name": np.str_("text"), np.str_("key"): 1},
        {"x" * 300: {str(n): [] if n % 2 else n for n in range(50)}},
        {
            str(n): n
            for power in range(64)
            for n in (2**power, 2**power - 1, -(2**power))
            if float(np.float32(n)) == n
        },
        {"long": "x" * 200_000},
        {f"f{n}": n for n in range(9000)},
    ],
    ids=lambda item: type(item).__name__,  # a set's text differs between processes
)
def test_names_and_values_are_crfsuites(item):
    items = [{"before": 1}, item, {"after": "it"}]
    assert spelled(items) == pycrfsuite.ItemSequence(items).items()


def test_random_nested_items_are_spelled_as_crfsuite_does():
    rng = random.Random(0)

    def text():
        return "".join(rng.choices("a:수😀", k=rng.choice([0, 1, 3, 40, 300])))

    def item(depth):
        makers = [
            text,
            lambda: rng.randint(-70_000, 70_000) >> rng.randrange(16),
            lambda: rng.randrange(8) / 4,
        ]
        makers += [
            lambda: item(depth - 1),
            lambda: [f"{n}{text()}" for n in range(rng.randrange(20))],
        ] * depth
        return {f"{n}={text()}": rng.choice(makers)() for n in range(rng.choice([0, 2, 5]))}

    items = [item(2) for _ in range(600)]
    assert spelled(items) == pycrfsuite.ItemSequence(items).items()


def test_names_are_exact_however_many():
    names = [f"{n:b}" for n in range(200_000)] + ["\0", ""]
    vocabulary = pickle.loads(pickle.dumps(Vocabulary(names)))
    assert vocabulary.names() == names
    found = vocabulary.encode([[[name, f"{name}2"] for name in names]]).attributes
    assert (found[::2] == np.arange(len(names))).all() and (found[1::2] == -1).all()


@pytest.mark.parametrize(
    "item",
    [
        3,
        {"a": "\ud800"},
        {1: "a"},
        {"a": None},
        {"a": np.nan},
        {"a": 1e300},
        {"a": 10**400},
        [["a"]],
        {"a": [0.5]},
    ],
)
def test_a_bad_item_is_located(item):
    with pytest.raises(InputError, match=r"X\[2\]\[1\]"):
        Vocabulary().encode([[{}], [], [{}, item]])
