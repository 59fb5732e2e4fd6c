"""What a job says on standard error: its bad records and how far it is."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from ..errors import InputError
from .workers import Result

_HOPELESS = 1000  # bad records before the first good one
_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 30


class Progress:
    def __init__(self, shown: bool) -> None:
        self.records = self.characters = self.faults = 0
        self._shown, self._on_terminal = shown, sys.stderr.isatty()
        self._first: tuple[float, int, float] | None = None  # time, characters and share, once loaded
        self._last_shown = 0.0
        self._width = 0  # of the line that the next one overwrites

    def watch(self, results: Iterable[Result]) -> Iterator[Any]:
        """Each result's output. Input with no good record is an error, told by its first fault alone."""
        untold: list[str] = []
        for result in results:
            self.records += result.records
            self.characters += result.characters
            self.faults += len(result.faults)
            untold += result.faults
            if self.records:
                for fault in untold:
                    self.say(f"Left out: {fault}")
                untold.clear()
                yield result.output
                self._show(result.done)
            elif len(untold) >= _HOPELESS:
                break
        if untold:
            raise InputError(untold[0] + f" (the first of {len(untold):,} bad records)" * (len(untold) > 1))

    def say(self, line: str, end: str = "\n") -> None:
        print(line.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = len(line) if end == "\r" else 0

    def clear(self) -> None:
        if self._width:
            self.say("", "\r")

    def _show(self, done: float | None) -> None:
        now = time.monotonic()
        if self._first is None:
            self._first, self._last_shown = (now, self.characters, done or 0), now
        pause = _TERMINAL_SECONDS if self._on_terminal else _LOG_SECONDS
        if self._shown and now - self._last_shown > pause:
            started, characters, share = self._first
            self._last_shown, elapsed = now, now - started
            speed = (self.characters - characters) / elapsed
            line = f"{self.records:,} records, {speed:,.0f} characters a second"
            if done and done > share:
                left = timedelta(seconds=round(elapsed * (1 - done) / (done - share)))
                line = f"{done:.0%}: {line}, {left} left"
            self.say(line, "\r" if self._on_terminal else "\n")
