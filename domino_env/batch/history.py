"""`Journal`: enough to play any match of a batch again, at about a byte a move."""

import copy
from typing import Any, NamedTuple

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

    A match that its generator alone does not give has an origin: a `LiveMatch`, or a place among
    some `Samples` or in a copy of a journal. That counts while the row's start is the origin's.
    """

    def __init__(self, rules: Rules, rows: Buffer, skip_forced: bool) -> None:
        self.now = 0
        self.starts = np.zeros(len(rows), np.int64)
        self.shufflers = np.zeros(len(rows), np.uint64)
        self._rules, self._rows, self._skip_forced = rules, rows, skip_forced
        self._pages: list[_Page] = []
        self._pages_to_thin = 1
        self._origins = np.full(len(rows), None, object)
        self._places, self._origin_starts = np.full((2, len(rows)), -1)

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
        self._origin_starts[rows] = -1
        for row in deals.keys() & rows.tolist() if deals else ():
            self.resume(row, self._start(row, deals[row][::-1]))

    def resume(self, rows: Buffer, origin: "LiveMatch | Samples | Journal") -> None:
        """Note that a row now stands as a match does, or `rows` as the places of an origin do."""
        self.starts[rows] = self._origin_starts[rows] = self.now
        self._origins[rows] = copy.copy(origin) if isinstance(origin, LiveMatch) else origin
        self._places[rows] = np.arange(np.size(rows)).reshape(np.shape(rows))

    def copy_rows(self, sources: Buffer, targets: Buffer, shufflers: Buffer) -> None:
        """Note that `targets` now stand as `sources` do, but deal on from their own `shufflers`."""
        past = copy.copy(self)  # it shares the pages, in which a line never changes
        for name in ("starts", "shufflers", "_rows", "_origins", "_places", "_origin_starts"):
            setattr(past, name, getattr(self, name).take(sources))
        past._pages = list(self._pages)
        self.resume(targets, past)
        self.shufflers[targets] = shufflers

    def replay(self, row: int) -> LiveMatch:
        """A new copy of the match in `row`. The next replay goes on from here."""
        line = [(self, row)]
        while isinstance(origin := line[-1][0]._origin(line[-1][1]), Journal):
            line.append((origin, line[-1][0]._places[line[-1][1]]))
        first, place = line.pop()
        if isinstance(origin, Samples):
            live = origin.live(first._places[place])
        else:
            live = copy.copy(origin) if origin else first._start(place, [])
        first._play_on(live, place)
        for journal, place in reversed(line):
            live.match["shuffler"] = journal.shufflers[place]
            journal._play_on(live, place)
        self.resume(row, live)
        return live

    def _origin(self, row: int) -> Any:
        return self._origins[row] if self._origin_starts[row] == self.starts[row] else None

    def _play_on(self, live: LiveMatch, row: int) -> None:
        start = int(self.starts[row])
        for first, rows, actions in self._pages:
            if first + _PAGE_STEPS > start:
                lines = slice(max(start - first, 0), self.now - first)
                for action in actions[lines, rows.searchsorted(self._rows[row])].tolist():
                    self._step(live, action)
                    self._skip(live)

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
        self._origins[self._origin_starts != self.starts] = None
        pages = []
        for page in self._pages:
            needed = self.starts[page.rows] < page.first + _PAGE_STEPS
            if (count := np.count_nonzero(needed)) > len(needed) // 2:
                pages.append(page)
            elif count:
                pages.append(_Page(page.first, page.rows[needed], page.actions[:, needed]))
        self._pages, self._pages_to_thin = pages, len(pages) * 9 // 8 + 1
