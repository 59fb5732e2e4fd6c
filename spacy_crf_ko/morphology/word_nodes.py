"""The nodes of a word lattice: every listed word in a batch, and the unlisted words that are worth trying.

Most spellings that match make no sense where they stand. A *gate*, which is a logistic regression on a few
features, turns those away at once, and with them the words that could follow only those.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..features.index import find_row, home_bucket
from ..features.templates import Keys
from ..kernels.arrays import Struct, Structs
from ..kernels.compiling import inner_kernel, int64, kernel
from ..kernels.simd import BUCKET, match_in_bucket, prefetch
from ..korean.analysis import CHAR, CHAR_AHEAD, FIRST, KIND, ONLY, PART, PLACE, TAG, Table
from ..korean.cleaning import BREAK, EMOJI, SYLLABLE
from ..korean.hashing import EMPTY_HASH, hash_text, mixed
from .nodes import (
    AT_USER_WORD,
    IN_NAME,
    MATCH_END,
    MATCH_START,
    MATCH_VARIANT,
    Edges,
    Ints,
    node_end,
    opens_word,
)
from .word_features import FAULT_BITS, GATE_SLOTS, QUICK_SLOTS, describe_for_gate, describe_fully
from .word_letters import MUST, NEVER, SLOTS, Letters, run_kind
from .word_list import NO_ENTRY, Entries, longer_prefix, onward_bit
from .word_tables import WordTables
from .word_weights import Features, summed

NODE = np.dtype(
    [
        ("start", "<i4"),  # positions. A node takes in the space after it.
        ("end", "<i4"),
        ("stop", "<i4"),  # the unit after its last character
        ("head", "<i4"),  # its entry
        ("tail", "<i4"),  # the entry of the ending that is fused into it, or NO_ENTRY
        ("word", "<u4"),  # the keys of its first and last morphemes
        ("last", "<u4"),
        ("faults", "<u4"),  # the kinds of up to two misspellings, FAULT_BITS each
        ("left", "<i2"),  # its column and row among the transitions
        ("right", "<i2"),
        ("score", "<f4"),
        ("forward", "<f8"),  # the best score up to and with it, which a long text makes large
        ("backward", "<f8"),  # and after it
        ("before", "<i4"),  # its neighbours on the best path through it, or NO_NODE
        ("after", "<i4"),
        ("rival", "<i4"),  # the next in a list of the nodes that end, or later start, at one position
    ],
    align=True,
)
WordNodes: TypeAlias = Structs
NO_NODE = 0  # the first node, which is a break outside every text
# A search's state: the key of the prefix read so far, where it has got to, and the stem if it is in a tail.
_STEP = np.dtype([("key", "<i8"), ("position", "<i4"), ("head", "<i4"), ("faults", "<u4")], align=True)
_BLOCK = 64  # units whose words are all tried before the gate judges any
_FETCHED_LENGTH = 4  # characters
_TRIED, _ADMITTED = 1, 2
_DEEPEST = 2048
_MOST_AT_ONCE = 1024  # nodes that start at one unit
# In characters, or in runs such as ㅋㅋ: of an unlisted word after a space, inside a word, and of symbols.
_LONGEST, _LONGEST_INSIDE, _LONGEST_SYMBOL = 10, 5, 3
_LONGEST_NAME = 32  # syllables
_LAST_WAY = 4.0  # where every path passes, the gate lets in nodes that trail the best one by this much
_FIRST_RARE_TAG = 2  # in `open_tags`. The tags from here on need a boundary that MeCab sees too.
_OPEN_MECAB_TAGS = tuple(map(hash_text, ("NNG", "NNP", "MAG", "IC", "XR", "UNKNOWN")))


class Batch(NamedTuple):
    """A batch's units, and the ways to read them."""

    table: Table
    edges: Edges
    letters: Letters
    matches: Ints  # (matches, 3) a user word's first unit, end unit and variant, sorted by first unit


class _Scratch(NamedTuple):
    steps: Structs  # a stack of _STEP
    ends: NDArray[np.uint8]  # by position: whether a node that is _TRIED or _ADMITTED ends there
    keys: Keys  # of the prefixes that are being fetched


@kernel
def list_word_nodes(model: WordTables, batch: Batch) -> tuple[WordNodes, Features]:
    """The scored nodes that a path from the start can reach, sorted by start, after the one called NO_NODE.

    Their features come with them, a row for each.
    """
    steps, keys = np.empty(_DEEPEST, _STEP), np.empty(_BLOCK * _FETCHED_LENGTH, np.uint64)
    room = (12 if model.gate_floor == -np.inf else 4) * len(batch.table) + 2 * _MOST_AT_ONCE
    while True:
        nodes, features = np.empty(room, NODE), np.empty((room, QUICK_SLOTS), np.uint32)
        scratch = _Scratch(steps, np.zeros(len(batch.letters.firsts), np.uint8), keys)
        count = _list_nodes(model, batch, scratch, nodes, features)
        if count:
            return nodes[:count], features[:count]
        room *= 4


@inner_kernel
def _list_nodes(
    model: WordTables, batch: Batch, scratch: _Scratch, nodes: WordNodes, features: Features
) -> int:
    """Returns the number of nodes, or 0 if they don't fit.

    Weights are summed in loops of their own, so that many are on their way from memory at once.
    """
    table, ends = batch.table, scratch.ends
    _set(nodes[NO_NODE], 0, 0, NO_ENTRY, NO_ENTRY, 0)
    for slot in range(QUICK_SLOTS):
        features[NO_NODE, slot] = 0
    count, match, farthest, ends[0] = 1, 0, 0, _ADMITTED
    for block in range(0, len(table), _BLOCK):
        _fetch_words(model, table, batch.letters.cuts, block, scratch.keys)
        first = count
        for start in range(block * SLOTS, min(block + _BLOCK, len(table)) * SLOTS):
            if not ends[start]:
                continue
            if count + _MOST_AT_ONCE > len(nodes):
                return 0
            while match < len(batch.matches) and batch.matches[match, MATCH_START] * SLOTS < start:
                match += 1
            tried, count = count, _add_nodes(model, batch, scratch.steps, start, match, nodes, count)
            for index in range(tried, count):
                _complete(model.entries, table, nodes[index])
                describe_for_gate(model.entries, table, nodes[index], features, index)
                ends[nodes[index].end] |= _TRIED
        for index in range(first, count):
            nodes[index].score = summed(model.gate, features, index, GATE_SLOTS) * model.gate_scale
        count, farthest = _admit(model.gate_floor, batch, ends, nodes, features, (first, count, farthest))
    for index in range(1, count):
        if nodes[index].head:
            describe_fully(model.entries, table, nodes[index], features, index)
    for index in range(1, count):
        nodes[index].score = summed(model.quick, features, index, QUICK_SLOTS) * model.quick_scale
    return count


@inner_kernel
def _add_nodes(
    model: WordTables, batch: Batch, steps: Structs, start: int, match: int, nodes: WordNodes, first: int
) -> int:
    """Add all that may begin at a position, and return the new count. No earlier `match` begins there."""
    (table, edges, letters, matches), unit = batch, start // SLOTS
    if table[unit, KIND] <= BREAK:
        _set(nodes[first], start, start + SLOTS, NO_ENTRY, NO_ENTRY, 0)
        return first + 1
    named = _add_names(model, batch, unit, nodes, first) if edges[unit] & IN_NAME else first
    count = first if start % SLOTS else named  # a name is never a misspelling
    depth = 0 if named > first else _push(steps, 0, 0, start, NO_ENTRY, 0)
    for m in range(match, min(match + _MOST_AT_ONCE // 2, len(matches))):
        if matches[m, MATCH_START] * SLOTS != start:
            break
        head = len(model.entries) - len(model.user_weights) + matches[m, MATCH_VARIANT]
        end, fused = matches[m, MATCH_END] * SLOTS, int64(model.entries[head].fused)
        if fused:
            depth = _push(steps, depth, longer_prefix(0, fused), end, head, 0)
        elif letters.cuts[end // SLOTS] != NEVER:
            _set(nodes[count], start, end, head, NO_ENTRY, 0)
            count += 1
    count = _add_listed(model, letters, steps, depth, start, nodes, count)
    if start % SLOTS == 0 and named == first:
        count = _add_unlisted(model, batch, unit, nodes, first, count)
    return count


@inner_kernel
def _complete(entries: Entries, table: Table, node: Struct) -> None:
    """Fill in what follows from a node's entries and its place."""
    head, tail = entries[node.head], entries[node.tail if node.tail else node.head]
    node.stop = node.end // SLOTS
    node.end += (node_end(table, int64(node.stop)) - node.stop) * SLOTS
    node.word ^= head.word
    node.last = tail.last if head.standing else node.word
    node.left, node.right = 2 * head.left + opens_word(table, node.start // SLOTS), tail.right


@inner_kernel
def _admit(
    gate_floor: float,
    batch: Batch,
    ends: NDArray[np.uint8],
    nodes: WordNodes,
    features: Features,
    at: tuple[int, int, int],
) -> tuple[int, int]:
    """Of nodes[first:last], keep those that follow a kept one and pass the gate, and close up the rest.

    `at` is first, last and the farthest end of a kept node. Returns the new count, and that end.
    """
    low, last, farthest = at
    count = low
    while low < last:
        start, high, best = nodes[low].start, low, np.float32(-np.inf)
        while high < last and nodes[high].start == start:
            best = max(best, nodes[high].score if nodes[high].end % SLOTS == 0 else best)
            high += 1
        floor = min(gate_floor, best - _LAST_WAY) if farthest <= start else gate_floor
        for index in range(low, high if ends[start] & _ADMITTED else low):
            node = nodes[index]
            following = node.stop - 1 + int64(batch.table[node.stop - 1, CHAR_AHEAD])
            meets_user_word = (batch.edges[start // SLOTS] | batch.edges[following]) & AT_USER_WORD
            if node.score >= floor or meets_user_word or node.head == NO_ENTRY:
                for slot in range(QUICK_SLOTS):
                    features[count, slot] = features[index, slot] if slot < GATE_SLOTS and node.head else 0
                ends[node.end], farthest = _ADMITTED, max(farthest, node.end if node.end % SLOTS == 0 else 0)
                nodes[count] = node
                count += 1
        low = high
    return count, farthest


@inner_kernel
def _fetch_words(model: WordTables, table: Table, cuts: NDArray[np.uint8], first: int, keys: Keys) -> None:
    """Load the words that begin in the next units all at once, where a search would wait for each in turn."""
    count = 0
    for unit in range(first, min(first + _BLOCK, len(table) - _FETCHED_LENGTH)):
        key, is_wanted = 0, (cuts[unit] != NEVER) & (table[unit, KIND] > BREAK)
        for following in range(unit, unit + _FETCHED_LENGTH):
            keys[count] = key = longer_prefix(key, int64(table[following, CHAR]))
            count += is_wanted
            is_wanted &= cuts[following + 1] != MUST
    for k in range(count):
        prefetch(model.prefixes, home_bucket(model.prefixes, keys[k]) * BUCKET)
    for k in range(count):
        keys[k] = row = match_in_bucket(
            model.prefixes, home_bucket(model.prefixes, keys[k]) * BUCKET, keys[k]
        )
        prefetch(model.branches, row)
    for k in range(count):
        prefetch(model.entries, model.branches[keys[k]].first)


@inner_kernel
def _set(node: Struct, start: int, end: int, head: int, tail: int, faults: int) -> None:
    node.start, node.end, node.head, node.tail, node.faults = start, end, head, tail, faults
    node.word = node.last = node.left = node.right = node.stop = node.before = node.after = 0


@inner_kernel
def _push(steps: Structs, depth: int, key: int, position: int, head: int, faults: int) -> int:
    step = steps[depth]
    step.key, step.position, step.head, step.faults = key, position, head, faults
    return depth + 1 if depth + 1 < len(steps) else depth


@inner_kernel
def _add_listed(
    model: WordTables,
    letters: Letters,
    steps: Structs,
    depth: int,
    start: int,
    nodes: WordNodes,
    count: int,
) -> int:
    """Follow each way of reading on from `start` for as long as it is a prefix of a listed spelling."""
    full = count + _MOST_AT_ONCE // 4
    while depth:
        depth -= 1
        step = steps[depth]
        key, position, head, faults = step.key, int64(step.position), int64(step.head), int64(step.faults)
        cut = letters.cuts[position // SLOTS]
        onward = -1
        if key:
            row = find_row(model.prefixes, np.uint64(key))
            if row == 0:
                continue
            onward = int64(model.branches[row].onward)
            for entry in range(model.branches[row].first, model.branches[row + 1].first):
                fused = int64(model.entries[entry].fused)
                if fused:
                    depth = _push(steps, depth, longer_prefix(0, fused), position, entry, faults)
                elif cut != NEVER and count < full and not (faults and model.entries[entry].is_name):
                    _set(nodes[count], start, position, head if head else entry, entry if head else 0, faults)
                    count += 1
            if cut == MUST:
                continue
        for index in range(letters.firsts[position], letters.firsts[position + 1]):
            way = letters.ways[index]
            if onward & onward_bit(int64(way.code)) and not (way.fault and faults >> FAULT_BITS):
                more = faults << FAULT_BITS | int64(way.fault) if way.fault else faults
                following = (position // SLOTS + 1) * SLOTS + int64(way.slot)
                depth = _push(steps, depth, longer_prefix(key, int64(way.code)), following, head, more)
    return count


@inner_kernel
def _mecab_cuts(table: Table, unit: int) -> bool:
    return (
        table[unit, PLACE] == FIRST
        or table[unit, PLACE] == ONLY
        or table[unit, PART] != table[unit - 1, PART]
    )


@inner_kernel
def _add_names(model: WordTables, batch: Batch, unit: int, nodes: WordNodes, count: int) -> int:
    """Add a proper noun to the end of this Hangul word of a name, and one up to each user word inside it."""
    table, cuts, first = batch.table, batch.letters.cuts, count
    if table[unit, KIND] != SYLLABLE or model.name_entry == NO_ENTRY:
        return first
    form, key = EMPTY_HASH, 0
    for end in range(unit + 1, unit + _LONGEST_NAME + 1):
        code = int64(table[end - 1, CHAR])
        form, key = mixed(form, code), longer_prefix(key, code)
        closes = cuts[end] == MUST or table[end, KIND] != SYLLABLE
        if cuts[end] != NEVER and (closes or batch.edges[end] & AT_USER_WORD):
            node, row = nodes[count], find_row(model.prefixes, np.uint64(key))
            _set(node, unit * SLOTS, end * SLOTS, model.name_entry, NO_ENTRY, 0)
            node.word, count = form, count + 1
            for entry in range(model.branches[row].first, model.branches[row + 1].first if row else 0):
                if model.entries[entry].is_name and model.entries[entry].as_typed:
                    node.head, node.word = entry, 0
        if closes:
            return first if cuts[end] == NEVER else count
    return first


@inner_kernel
def _add_unlisted(
    model: WordTables, batch: Batch, unit: int, nodes: WordNodes, first: int, count: int
) -> int:
    """Add words that the list lacks. The listed ones from this unit are nodes[first:count].

    Hangul is tried at any length after a space, and inside a word only between MeCab's boundaries.
    """
    table, edges, cuts = batch.table, batch.edges, batch.letters.cuts
    kind, listed = run_kind(table, unit), count
    is_free = kind != SYLLABLE or cuts[unit] == MUST or table[unit - 1, KIND] != SYLLABLE
    is_open = not is_free and _mecab_cuts(table, unit) and table[unit, TAG] in _OPEN_MECAB_TAGS
    has_way_on = False
    for index in range(first, listed):
        has_way_on |= nodes[index].end % SLOTS == 0
    longest = _LONGEST_SYMBOL if kind != SYLLABLE else _LONGEST if is_free else _LONGEST_INSIDE
    longest = 1 if kind == EMOJI else longest
    if has_way_on and not (is_free or is_open or edges[unit] & AT_USER_WORD):
        return count
    form, end = EMPTY_HASH, unit
    for _ in range(longest):
        piece = end
        while end == piece or cuts[end] == NEVER:
            form, end = mixed(form, int64(table[end, CHAR])), end + 1
        closes = cuts[end] == MUST or run_kind(table, end) != kind
        agrees = closes or _mecab_cuts(table, end)
        if is_free or (is_open and agrees) or not has_way_on or (not closes and edges[end] & AT_USER_WORD):
            taken, is_common = 0, False
            for index in range(first, listed):
                node = nodes[index]
                if node.end == end * SLOTS and not node.faults:
                    taken |= 1 << model.entries[node.head].tag % 63
                    is_common |= model.entries[node.head].is_common != 0
            for rank in range(model.open_tags.shape[1]):
                head = model.open_tags[kind, rank]
                is_spare = taken or not (is_free and agrees and end > unit + 1)
                if head == NO_ENTRY or is_common or (rank >= _FIRST_RARE_TAG and is_spare):
                    break
                if not taken >> model.entries[head].tag % 63 & 1:
                    _set(nodes[count], unit * SLOTS, end * SLOTS, int64(head), NO_ENTRY, 0)
                    nodes[count].word = form
                    count += 1
            has_way_on = True
        if closes:
            break
    return count
