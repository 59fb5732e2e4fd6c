"""Which tags may follow which, read from their names."""

from collections.abc import Sequence

import numpy as np

from spacy_crf_ko.kernels.arrays import Bools, Ints

# BILUO and SBME are BIOES under other letters.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


def split_label(label: str) -> tuple[str, str]:
    """A label's role (one of B, I, O, E, S) and its type: "L-PS" -> ("E", "PS")."""
    if label == "O":
        return "O", ""
    if label[:1] not in _ROLES or label[1:2] not in ("", "-", "_"):
        raise ValueError(
            f"Label {label!r} is not of the BIO, BIOES, BILUO or SBME scheme, as 'O' and 'B-PS' are."
        )
    return _ROLES[label[0]], label[2:]


def allowed_transitions(labels: Sequence[str]) -> tuple[Bools, Bools, Bools]:
    """The (K, K) [from, to] transitions, (K,) first tags and (K,) last tags that the scheme allows."""
    parts = [split_label(label) for label in labels]
    roles, kinds = np.array([role for role, _ in parts], str), np.array([kind for _, kind in parts], str)
    is_open, continues = np.isin(roles, ["B", "I"]), np.isin(roles, ["I", "E"])
    # Without E tags a span ends unmarked, as in BIO.
    may_end = ~is_open if np.isin(roles, ["E"]).any() else np.ones(len(labels), np.bool_)
    transitions = np.where(continues, is_open[:, None] & (kinds[:, None] == kinds), may_end[:, None])
    return transitions, ~continues, may_end


def span_tags(labels: Sequence[str]) -> tuple[list[str], Ints]:
    """The C types of span, and (C, 4) the indices of each one's B, I, E and S tags."""
    index = {split_label(label): tag for tag, label in enumerate(labels)}
    kinds = list(dict.fromkeys(kind for role, kind in index if role != "O"))
    for kind in kinds:
        if any((role, kind) not in index for role in "BIES"):
            raise ValueError(f"Type {kind!r} needs all of the tags B, I, E and S.")
    return kinds, np.array([index[role, kind] for kind in kinds for role in "BIES"], np.int64).reshape(-1, 4)
