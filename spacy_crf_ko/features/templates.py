"""Feature templates such as `char[-1]+char` or `form[1]+place`, and the keys that they give."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..kernels.compiling import kernel
from .units import Schema

Keys = NDArray[np.uint64]  # 40 bits each, never 0

BIAS = "bias"  # the template that is on everywhere
_TERM = re.compile(r"(\w+)(?:\[([+-]?\d+)\])?")
_FARTHEST = 20
_EARLIER_ANCHOR, _LINK_COLUMN, _DIRECTION = range(3)  # the columns of `Program.anchors`
_ANCHOR, _COLUMN = range(2)  # those of `Program.atoms`


class Program(NamedTuple):
    """Templates as the kernel runs them.

    An anchor is a unit that is reached from the one being described, which is anchor 0, by following links.
    An atom is one attribute of an anchor. A feature's key is the hash of a template's seed and its atoms.
    """

    anchors: NDArray[np.int64]  # (anchors - 1, 3)
    atoms: NDArray[np.int64]  # (atoms, 2)
    terms: NDArray[np.int64]  # (templates, most terms + 1) each template's atoms, and then -1
    seeds: Keys  # (templates,)


def parse_template(template: str) -> list[tuple[str, int]]:
    """`form[-1]+place` → [("form", -1), ("place", 0)]"""
    text = template.replace(" ", "").replace("[+", "[")
    terms = [] if text == BIAS else [_TERM.fullmatch(term) for term in text.split("+")]
    if not all(term and abs(int(term[2] or 0)) <= _FARTHEST for term in terms):
        raise InputError(
            f"Can't read the template {template!r}. Write attributes joined by +, each with an "
            f"optional offset of at most {_FARTHEST}: char[-1]+char"
        )
    return [(term[1], int(term[2] or 0)) for term in terms if term]


class Templates:
    """Templates compiled for one schema, so that shared steps and look-ups are done once."""

    def __init__(self, templates: Sequence[str], schema: Schema) -> None:
        self.schema = schema
        anchors: dict[tuple[int, int, int], int] = {}
        atoms: dict[tuple[int, int], int] = {}
        parsed = [parse_template(template) for template in templates]
        terms_of = np.full((len(parsed), max(map(len, parsed), default=0) + 1), -1, np.int64)
        for t, terms in enumerate(parsed):
            for k, (name, offset) in enumerate(terms):
                if name not in schema.attributes:
                    raise InputError(
                        f"The template {templates[t]!r} names {name!r}, which is not one of this "
                        f"component's attributes: {', '.join(schema.attributes)}."
                    )
                column, back, ahead = schema.attributes[name]
                anchor = 0
                for _ in range(abs(offset)):
                    step = (anchor, ahead, 1) if offset > 0 else (anchor, back, -1)
                    anchor = anchors.setdefault(step, len(anchors) + 1)
                terms_of[t, k] = atoms.setdefault((anchor, column), len(atoms))
        names = ["+".join(f"{name}[{offset}]" for name, offset in terms) for terms in parsed]
        digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names)
        self.seeds = np.frombuffer(digests, "<u8").copy()
        self.program = Program(
            np.array(list(anchors), np.int64).reshape(-1, 3),
            np.array(list(atoms), np.int64).reshape(-1, 2),
            terms_of,
            self.seeds,
        )

    def keys(self, values: NDArray[np.uint32], start: int, end: int) -> Keys:
        """Return the keys of the features of units start:end, as (templates, end - start)."""
        return self.keys_at(values, np.arange(start, end))

    def keys_at(self, values: NDArray[np.uint32], units: NDArray[np.int64]) -> Keys:
        keys = np.empty((len(self.seeds), len(units)), np.uint64)
        write_keys(values, units, self.program, keys)
        return keys


def drop_keys(keys: Keys, dropout: float) -> Keys:
    """Make that share of the keys 0, which no feature has."""
    if dropout:
        keys *= np.frombuffer(np.random.bytes(keys.size), np.uint8).reshape(keys.shape) >= round(
            dropout * 256
        )
    return keys


@kernel
def write_keys(values: NDArray[np.uint32], units: NDArray[np.int64], program: Program, keys: Keys) -> None:
    """Fill (templates, size) `keys` with the features of the first `size` of the `units`."""
    (anchors, atoms, terms, seeds), size = program, keys.shape[1]
    rows = np.empty((len(anchors) + 1, size), np.int64)  # -1: past a break
    for j in range(size):
        rows[0, j] = units[j]
    for a in range(len(anchors)):
        earlier, sign = anchors[a, _EARLIER_ANCHOR], anchors[a, _DIRECTION]
        link = np.uint64(anchors[a, _LINK_COLUMN])
        for j in range(size):
            row = rows[earlier, j]
            distance = np.int64(values[np.uint64(max(row, 0)), link])
            rows[a + 1, j] = row + sign * distance if row >= 0 and distance else -1

    found = np.empty((len(atoms), size), np.uint32)
    for a in range(len(atoms)):
        anchor, column = atoms[a, _ANCHOR], np.uint64(atoms[a, _COLUMN])
        for j in range(size):
            row = rows[anchor, j]  # all bits are set for -1
            found[a, j] = values[np.uint64(max(row, 0)), column] | np.uint32(row >> 63)

    for t in range(len(seeds)):
        key, seed = keys[t], seeds[t]
        for j in range(size):
            key[j] = seed
        k = 0
        while terms[t, k] >= 0:
            atom = found[terms[t, k]]
            for j in range(size):
                mixed = (key[j] ^ np.uint64(atom[j])) * np.uint64(0x9E3779B97F4A7C15)
                key[j] = mixed ^ (mixed >> np.uint64(32))
            k += 1
        for j in range(size):
            key[j] = max((key[j] * np.uint64(0xD6E8FEB86659FD93)) >> np.uint64(24), np.uint64(1))
