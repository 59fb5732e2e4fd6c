import itertools
import re

import pytest

from spacy_crf_ko.crf.constraints import allowed_transitions


@pytest.mark.parametrize(
    ("labels", "grammar"),
    [
        ("O B-a I-a B-b I-b", r"(O|B-a(I-a)*|B-b(I-b)*)+"),
        ("O B-a I-a E-a S-a B-b I-b E-b", r"(O|S-a|B-a(I-a)*E-a|B-b(I-b)*E-b)+"),
        ("O B-a I-a L-a U-a", r"(O|U-a|B-a(I-a)*L-a)+"),
        ("S B M E", r"(S|BM*E)+"),
        ("B I", r"(BI*)+"),
    ],
)
def test_allowed_paths_are_those_of_the_scheme(labels, grammar):
    labels = labels.split()
    transitions, start, end = allowed_transitions(labels)
    for length in (1, 2, 3, 4):
        for path in itertools.product(range(len(labels)), repeat=length):
            allowed = (
                start[path[0]] and end[path[-1]] and all(transitions[p] for p in itertools.pairwise(path))
            )
            assert allowed == bool(re.fullmatch(grammar, "".join(labels[tag] for tag in path)))


def test_a_label_of_no_scheme_is_named():
    with pytest.raises(ValueError, match="'SYM'"):
        allowed_transitions(["O", "SYM"])
