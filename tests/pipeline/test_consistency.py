import random

import pytest

from spacy_crf_ko.pipeline.consistency import agree
from spacy_crf_ko.pipeline.draft import Mention

NAMES = {"PS", "OG"}
TEXT = "한빛은 올랐다. 한빛도 내렸다. 한빛나무 한빛"


def agreed(guesses, doubts=()):
    found = agree(TEXT, [Mention(*guess, True) for guess in guesses], doubts, NAMES)
    return [(guess.start, guess.end, guess.label) for guess in found]


@pytest.mark.parametrize(
    "second", [(9, 11, "PS", 0.9), (9, 11, "QT", 0.6), (9, 12, "PS", 0.4), (9, 10, "PS", 0.7)]
)
def test_a_sure_mention_settles_the_label_and_the_end_of_another(second):
    assert agreed([(0, 2, "OG", 0.99), second]) == [(0, 2, "OG"), (9, 11, "OG")]


def test_a_doubt_becomes_the_name_only_as_a_whole_word():
    assert agreed([(0, 2, "OG", 0.99)], [4, 9, 18, 23]) == [(0, 2, "OG"), (9, 11, "OG"), (23, 25, "OG")]


def test_unsure_names_spread_nowhere_and_sure_guesses_of_other_kinds_stay():
    assert agreed([(0, 2, "OG", 0.6)], [9]) == [(0, 2, "OG")]
    assert agreed([(0, 2, "OG", 0.6), (9, 11, "QT", 0.5)]) == [(0, 2, "OG"), (9, 11, "OG")]
    guesses = [(0, 2, "OG", 0.99), (9, 11, "QT", 0.95), (18, 22, "PS", 0.7)]
    assert agreed(guesses) == [guess[:3] for guess in guesses]


def test_any_guesses_end_up_disjoint_and_with_one_label_a_name():
    chance = random.Random(0)
    for _ in range(2000):
        text, guesses, doubts, at = "".join(chance.choices("한빛은 ", k=30)), [], [], 0
        while (end := at + chance.randint(1, 3)) <= len(text):
            if chance.random() < 0.5:
                guesses.append(Mention(at, end, chance.choice(["PS", "OG", "QT"]), chance.random(), True))
            else:
                doubts.append(at)
            at = end
        found, labels = agree(text, guesses, doubts, NAMES), {}
        edges = [edge for guess in found for edge in guess[:2]]
        assert edges == sorted(edges)
        for start, end, label, confidence, *_ in found:
            assert 0 < confidence <= 1
            if label in NAMES and end - start > 1:
                assert labels.setdefault(text[start:end], label) == label
