"""`Journal`: enough to play any match of a batch again, at about a byte a move."""

import copy
from typing import NamedTuple

import numpy as np

from domino_env._engine.state import Buffer
from domino_env.game.match import LiveMatch
from domino_env.game.sampling import Samples
from domino_env.rules.rules import Rules

_PAGE_STEPS = 32


class _Page(NamedTuple):
    """The actions of some steps from `first` on, with a column for each of `rows`."""

    first: int
    rows: Buffer
    actions: Buffer


class Journal:
    """For each row: the step at which its match began, its generator then, and each action since.

    A step adds one line for all rows. A page is thinned once most of its matches have ended.
    """

    def __init__(self, rules: Rules, rows: Buffer, skip_forced: bool) -> None:
        self.now = 0
        self.starts = np.zeros(len(rows), np.int64)
        self.shufflers = np.zeros(len(rows), np.uint64)
        self._rules, self._rows, self._skip_forced = rules, rows, skip_forced
        self._pages: list[_Page] = []
        self._pages_to_thin = 1
        # Matches that a generator alone does not give, each with the step at which it stood so.
        self._known: dict[int, tuple[int, LiveMatch]] = {}
        self._sampled: tuple[int, Samples] | None = None

    def add(self, actions: Buffer) -> None:
        """Write down a step."""
        line = self.now % _PAGE_STEPS
        if line == 0:
            if len(self._pages) >= self._pages_to_thin:
                self._thin()
            kind = np.min_scalar_type(self._rules.action_count)
            blank = np.empty((_PAGE_STEPS, len(self._rows)), kind)
            self._pages.append(_Page(self.now, self._rows, blank))
        self._pages[-1].actions[line] = actions
        self.now += 1

    def begin(self, rows: Buffer, shufflers: Buffer, deals: dict[int, list[Buffer]]) -> None:
        """Note that `rows` start new matches, which use their `deals` first, the last one first."""
        self.starts[rows], self.shufflers[rows] = self.now, shufflers
        for row in rows.tolist() if deals or self._known else ():
            self._known.pop(row, None)
            if row in deals:
                self._known[row] = self.now, self._start(row, deals[row][::-1])

    def resume(self, row: int, live: LiveMatch) -> None:
        """Note that `row` now stands as `live` does."""
        self.starts[row], self._known[row] = self.now, (self.now, copy.copy(live))

    def resume_all(self, samples: Samples) -> None:
        """Note that every row now stands as its sample does."""
        self.starts[:], self._known, self._sampled = self.now, {}, (self.now, samples)

    def replay(self, row: int) -> LiveMatch:
        """A new copy of the match in `row`. The next replay goes on from here."""
        start = int(self.starts[row])
        step, known = self._known.get(row, (None, None))
        if known and step == start:
            live = copy.copy(known)
        elif self._sampled and self._sampled[0] == start:
            live = self._sampled[1].live(row)
        else:
            live = self._start(row, [])
        for first, rows, actions in self._pages:
            if first + _PAGE_STEPS > start:
                column = actions[max(start - first, 0) : self.now - first, rows.searchsorted(row)]
                for action in column.tolist():
                    self._step(live, action)
                    self._skip(live)
        self.resume(row, live)
        return live

    def _start(self, row: int, deals: list[Buffer]) -> LiveMatch:
        live = LiveMatch.start(self._rules, self.shufflers[row], deals)
        self._skip(live)
        return live

    def _skip(self, live: LiveMatch) -> None:
        while self._skip_forced and not live.over and (mask := live.mask(live.turn)).sum() == 1:
            self._step(live, int(mask.argmax()))

    def _step(self, live: LiveMatch, action: int) -> None:
        live.step(action, np.zeros(self._rules.players, np.float32), False)

    def _thin(self) -> None:
        pages = []
        for page in self._pages:
            needed = self.starts[page.rows] < page.first + _PAGE_STEPS
            if (count := np.count_nonzero(needed)) > len(needed) // 2:
                pages.append(page)
            elif count:
                pages.append(_Page(page.first, page.rows[needed], page.actions[:, needed]))
        self._pages, self._pages_to_thin = pages, len(pages) * 9 // 8 + 1
