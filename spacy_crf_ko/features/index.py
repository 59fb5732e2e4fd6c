"""A hash table from 40-bit keys to row numbers, in cache-line buckets."""

import zlib

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..kernels.compiling import inner_kernel, int64, kernel
from ..kernels.simd import BUCKET, ROW_BITS, aligned_zeros, match_in_bucket, prefetch
from .templates import Keys

Slots = NDArray[np.uint64]  # (buckets, BUCKET) key << ROW_BITS | row; 0 is empty
MAX_ROWS = (1 << ROW_BITS) - 1
_AT_ONCE = 1 << 20
_LOAD = 3  # keys in a bucket, on average, at the most. With 4, spills make scoring a fifth slower.
_LOOK_AHEAD = 256  # keys: enough work to hide a read from main memory


class KeyIndex:
    """Numbers keys 1, 2, 3... as they are added. Row 0 stands for every absent key, and for key 0."""

    def __init__(self, keys: Keys | None = None) -> None:
        self.size = 0
        self.slots: Slots = aligned_zeros(1 if keys is None else keys.size // _LOAD + 1, BUCKET, np.uint64)
        if keys is not None:
            self.size = _add(self.slots, keys, 0)[1]

    def keys(self) -> Keys:
        """Return all the keys, in the order of their rows."""
        used = self.slots[self.slots != 0]
        keys = np.empty(self.size, np.uint64)
        keys[(used & np.uint64(MAX_ROWS)).astype(np.int64) - 1] = used >> np.uint64(ROW_BITS)
        return keys

    def copy(self) -> "KeyIndex":
        twin = KeyIndex()
        twin.size, twin.slots = self.size, aligned_zeros(len(self.slots), BUCKET, np.uint64)
        twin.slots[:] = self.slots
        return twin

    def find(self, keys: Keys) -> NDArray[np.int32]:
        return find_rows(self.slots, keys.ravel()).reshape(keys.shape)

    def add(self, keys: Keys) -> NDArray[np.int32]:
        """The keys' rows; a new key gets the next one."""
        if keys.size > _AT_ONCE:  # room is made for them all, though most may be the same
            parts = np.array_split(keys.ravel(), keys.size // _AT_ONCE + 1)
            return np.concatenate([self.add(part) for part in parts]).reshape(keys.shape)
        needed = self.size + keys.size
        if needed > MAX_ROWS:
            raise InputError(
                f"A model holds at most {MAX_ROWS:,} features: use fewer templates or less data."
            )
        if needed > len(self.slots) * _LOAD:
            present = self.keys()
            self.slots = aligned_zeros((needed + self.size) // _LOAD + 1, BUCKET, np.uint64)
            _add(self.slots, present, 0)
        rows, self.size = _add(self.slots, keys.ravel(), self.size)
        return rows.reshape(keys.shape)


def pack_keys(rising: Keys) -> bytes:
    """Compress sorted keys as their gaps, byte by byte, since the gaps' high bytes are nearly all zero."""
    planes = np.diff(rising, prepend=np.uint64(0)).astype("<u8").view(np.uint8).reshape(-1, 8).T
    return zlib.compress(planes.tobytes(), 1)


def unpack_keys(packed: bytes) -> Keys:
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(8, -1)
    return np.cumsum(planes.T.copy().view("<u8"), dtype=np.uint64)


@inner_kernel
def home_bucket(slots: Slots, key: np.uint64) -> int:
    # Rising with the key, so that sorted keys, as saved, fill the table in one sweep.
    return int64(((key >> np.uint64(8)) * np.uint64(len(slots))) >> np.uint64(32))


@inner_kernel
def find_row(slots: Slots, key: np.uint64) -> int:
    bucket = home_bucket(slots, key)
    row = match_in_bucket(slots, bucket * BUCKET, key)
    while (slots[bucket, BUCKET - 1] != 0) & (row == 0):  # a full bucket spills into the next
        bucket = bucket + 1 if bucket + 1 < len(slots) else 0
        row = match_in_bucket(slots, bucket * BUCKET, key)
    return row


@kernel
def find_rows(slots: Slots, keys: Keys) -> NDArray[np.int32]:
    rows = np.empty(len(keys), np.int32)
    last = len(keys) - 1
    for i in range(min(_LOOK_AHEAD, len(keys))):
        prefetch(slots, home_bucket(slots, keys[i]) * BUCKET)
    for i in range(len(keys)):
        prefetch(slots, home_bucket(slots, keys[np.uint64(min(i + _LOOK_AHEAD, last))]) * BUCKET)
        rows[i] = find_row(slots, keys[i])
    return rows


@kernel
def _add(slots: Slots, keys: Keys, size: int) -> tuple[NDArray[np.int32], int]:
    rows = find_rows(slots, keys)
    for i in range(len(keys)):
        if rows[i] == 0 and keys[i] != 0:
            rows[i] = find_row(slots, keys[i])  # an earlier key of this call may be the same
            if rows[i] == 0:
                bucket, slot = home_bucket(slots, keys[i]), 0
                while slots[bucket, BUCKET - 1] != 0:
                    bucket = bucket + 1 if bucket + 1 < len(slots) else 0
                while slots[bucket, slot] != 0:
                    slot += 1
                size += 1
                rows[i] = size
                slots[bucket, slot] = keys[i] << np.uint64(ROW_BITS) | np.uint64(size)
    return rows, size
