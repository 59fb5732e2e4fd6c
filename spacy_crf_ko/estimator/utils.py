"""Helpers for data that comes as sequences."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..formats.text import read_text

Item = TypeVar("Item")


def flatten(y: Iterable[Iterable[Item]]) -> list[Item]:
    return list(chain.from_iterable(y))


def read_crfpp_data(path: str | Path) -> tuple[list[list[list[str]]], list[list[str]]]:
    """Read X and y in CRF++'s format: a token a line, its label last, and blank lines between."""
    sequences: list[list[list[str]]] = [[]]
    width = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        row = re.findall(r"[^ \t]+", line)
        if row:
            width = width or len(row)
            if len(row) != width or width < 2:
                raise InputError(
                    f"{path}:{number}: {len(row)} column(s) where {max(width, 2)} are expected. "
                    "Each line holds as many as the first, parted by spaces or tabs, with the label last."
                )
            sequences[-1].append(row)
        elif sequences[-1]:
            sequences.append([])
    sequences = [rows for rows in sequences if rows]
    X = [[row[:-1] for row in rows] for rows in sequences]
    return X, [[row[-1] for row in rows] for rows in sequences]
