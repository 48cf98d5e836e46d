"""`Game`: one match, played move by move, and its record."""

import copy
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from domino_env._engine.hands import pack_deal, unpack_deal
from domino_env._engine.moves import DRAW, MOVE_BITS, decode, mover_of
from domino_env._engine.positions import MAX_ROUND, MAX_SCORE
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_MOVES, MAX_TILES, Buffer, new_matches
from domino_env._engine.turns import engine_number, searcher
from domino_env._util.validation import check_format, fields_of, listed, located, whole
from domino_env.errors import InvalidRecord
from domino_env.game.events import events_of
from domino_env.game.layout import layout_of
from domino_env.game.match import VOID_DEAL, LiveMatch, RoundResult, Start, shuffler_after, somebody
from domino_env.game.positions import TABLE_ALONE, read_scores
from domino_env.game.view import PlayerView, copy_view, laid_in, legal_moves, view_of
from domino_env.rules.options import OPTIONS, written
from domino_env.rules.rules import Rules, RulesLike, as_rules, counts_rounds
from domino_env.rules.tiles import Move, Tile, read_tiles

# A record takes the oldest format that can hold it.
RECORD_FORMAT, FORMAT_WITH_START, FORMAT_WITH_SNAPSHOT = 1, 2, 3
MAX_ROUNDS = 50_000


class Game:
    """A match. It uses any `deals` first, and then shuffles from `seed`."""

    def __init__(
        self,
        rules: RulesLike = "draw",
        seed: int | None = None,
        deals: Sequence[Sequence[object]] | None = None,
    ) -> None:
        rules = as_rules(rules)
        given = [] if deals is None else read_deals(deals, rules)
        self._live = LiveMatch.start(rules, streams(seed, 1), given)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], seed: int | None = None) -> Self:
        """Replay a record. With the `seed` that it was played from, it goes on as it would have."""
        with located("", InvalidRecord):
            fields = fields_of(record, ("format", "rules", "start", "rounds"), ("rules", "rounds"))
            check_format(fields.get("format", RECORD_FORMAT), FORMAT_WITH_SNAPSHOT)
            with located("rules"):
                rules = Rules.from_dict(fields["rules"])
            rounds = []
            for number, item in enumerate(listed(fields["rounds"], "rounds", MAX_ROUNDS), 1):
                with located(f"round {number}"):
                    rounds.append(fields_of(item, ("deal", "moves"), ("deal",)))
            if not rounds:
                raise InvalidRecord("rounds is empty: a record needs at least one deal")
            with located("start"):
                origin = _read_start(fields["start"], rules) if "start" in fields else None
            deals = read_deals([item["deal"] for item in rounds], rules)
            shuffler = shuffler_after(rules, streams(seed, 1), len(deals))
            game = cls.__new__(cls)
            with located("start" if origin and origin.snapshot else ""):
                game._live = LiveMatch.start(rules, shuffler, deals, origin)
                if origin and origin.snapshot:
                    _check_snapshot(game, unpack_deal(deals[0]))
            for number, item in enumerate(rounds, 1):
                game._replay(number, item["deal"], item.get("moves", []))
            return game

    def record(self) -> dict[str, Any]:
        """The match so far, ready for JSON. It shows every hand, this round's too."""
        rounds = [write_round(self.rules, each.deal, each.log) for each in self._live.rounds]
        record = {"format": RECORD_FORMAT, "rules": self._live.rules.to_dict()}
        if origin := self._live.origin:
            start = {"scores": list(origin.scores), "round": origin.round, "due": origin.due}
            record |= {"format": FORMAT_WITH_START, "start": start}
            if origin.snapshot:
                with_snapshot = start | {"snapshot": copy.deepcopy(origin.snapshot)}
                record |= {"format": FORMAT_WITH_SNAPSHOT, "start": with_snapshot}
        return record | {"rounds": rounds}

    @property
    def rules(self) -> Rules:
        """The rules being played."""
        return self._live.rules

    @property
    def turn(self) -> int:
        """The seat to move."""
        return self._live.turn

    @property
    def over(self) -> bool:
        """Whether the match has ended."""
        return self._live.over

    @property
    def winner(self) -> int | None:
        """The side that won the match, if one has."""
        return somebody(self._live.match["winner"])

    @property
    def scores(self) -> list[int]:
        """Points by side."""
        return list(self._live.match["table"]["scores"][: self._live.rules.sides].tolist())

    @property
    def results(self) -> list[RoundResult]:
        """One for each finished round."""
        return [each.result for each in self._live.rounds if each.result]

    @property
    def hands(self) -> tuple[tuple[Tile, ...], ...]:
        """Every seat's tiles. Bots get a `view` instead."""
        return self._live.tiles()

    def view(self, seat: int) -> PlayerView:
        """What `seat` knows now."""
        return view_of(self._live, self._read_seat(seat))

    def information_state(self, seat: int) -> str:
        """All that `seat` has seen: equal in two games just when it cannot tell them apart.

        Unlike a view, it recalls earlier rounds, and which tiles the seat drew and when.
        """
        return _information_state(self._live, self._read_seat(seat))

    def legal_moves(self) -> list[Move]:
        """The legal moves of the seat to move."""
        live = self._live
        with live.lock:
            return [] if live.over else legal_moves(live.rules, live.tables, live.hands[live.turn])

    def play(self, move: Move | str) -> Move:
        """Make a move, and return it as recorded. An `IllegalMove` changes nothing."""
        return self._live.play(Move.parse(move), np.zeros(self._live.rules.players, np.float32))

    def undo(self) -> Move:
        """Take back the last move, even one that ended a round, and return it. The deals stay."""
        return self._live.undo()

    def events(self, seat: int, start: int = 0) -> list[dict[str, Any]]:
        """What has happened, as `seat` saw it, from the event numbered `start` on."""
        return events_of(self._live, self._read_seat(seat), whole(start, "start"))

    def layout(
        self, round: int | None = None, aims: Mapping[Any, int] | None = None
    ) -> dict[str, list[dict[str, Any]]]:
        """Where the `tiles` and the open `ends` lie, now or in a `round` counted from 0.

        `aims` has the `id` of the end that a player chose for a tile, of several that are alike.
        """
        with self._live.lock:
            last = len(self._live.rounds) - 1
            number = last if round is None else whole(round, "round", 0, last)
            return layout_of(self._live, number, {} if aims is None else aims)

    def copy(self) -> Self:
        """An independent game in the same state, with the same deals to come."""
        return copy.copy(self)

    def _read_seat(self, seat: object) -> int:
        return whole(seat, "seat", 0, self._live.rules.players - 1)

    def _replay(self, number: int, deal: list[object], moves: object) -> None:
        """Play round `number` of a record, which must be the round just dealt."""
        with located(f"round {number}"):
            if len(self._live.rounds) < number:
                ended = "the match is over" if self.over else "the round before is unfinished"
                raise InvalidRecord(f"{ended}, so there can be no such round")
            if unpack_deal(self._live.rounds[-1].deal) != list(map(Tile.parse, deal)):
                raise InvalidRecord(VOID_DEAL)
            written = listed(moves, "moves", MAX_MOVES)
        for count, move in enumerate(written, 1):
            with located(f"round {number}, move {count}"):
                if self._live.rounds[number - 1].result:
                    raise InvalidRecord("the round is already over")
                move = Move.parse(move)
                if self.play(move).misplay and not move.misplay:
                    raise InvalidRecord(f"{move} is a misplay: write it as {move}!")

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _live=copy.copy(self._live))
        return twin

    def __repr__(self) -> str:
        stage = "over" if self.over else f"seat {self.turn} to move"
        number = self._live.match["rounds"] + (not self.over)
        return f"<Game in round {number}, scores {self.scores}, {stage}>"


def live_match(game: Game) -> LiveMatch:
    """The match behind `game`, for the rest of the package."""
    return game._live


def game_of(live: LiveMatch) -> Game:
    """The public face of `live`."""
    game = Game.__new__(Game)
    game._live = live
    return game


def rewound(game: Game) -> Game:
    """`game` as it began, with the deals that it has had still to come."""
    return game_of(game._live.rewound())


def _read_start(data: object, rules: Rules) -> Start:
    fields = fields_of(data, Start._fields, ("scores", "round", "due"))
    snapshot = fields.get("snapshot")
    if snapshot is not None:
        snapshot = fields_of(snapshot, *TABLE_ALONE)
    # A position need not count what its own moves scored, so they may start below 0.
    scores = read_scores(fields["scores"], rules, new_matches(rules, 1)["table"], -MAX_SCORE)
    if fields["due"] is None and (rules.engine or snapshot):
        raise InvalidRecord(f"with {'a snapshot' if snapshot else 'an engine'}, due must be a seat")
    return Start(
        tuple(scores),
        whole(fields["round"], "round", 0, MAX_ROUND),
        None if fields["due"] is None else whole(fields["due"], "due", 0, rules.players - 1),
        copy.deepcopy(snapshot),
    )


def _check_snapshot(game: Game, deal: list[Tile]) -> None:
    """Refuse a game just taken up from a snapshot, if its deal does not agree with that."""
    views = [PlayerView.from_dict(game.view(seat).to_dict()) for seat in range(game.rules.players)]
    if any(view.over for view in views):
        raise InvalidRecord("the snapshot's round is already over")
    held = sum(views[0].hand_sizes)
    laid = {decode(game.rules.players, play).tile for play in laid_in(views[0])}
    if set(deal[held : held + len(laid)]) != laid or views[0].engine not in (None, deal[-1]):
        raise InvalidRecord("the deal must list the hands, the table, the boneyard and any engine")


def write_round(rules: Rules, deal: Buffer, log: Iterable[int]) -> dict[str, list[str]]:
    """A round as a record has it."""
    moves = [str(decode(rules.players, entry)) for entry in log]
    return {"deal": list(map(str, unpack_deal(deal))), "moves": moves}


def read_deals(deals: object, rules: Rules) -> list[Buffer]:
    """A user's deals, as the engine stores them."""
    packed = []
    with located("", InvalidRecord):
        for number, deal in enumerate(listed(deals, "deals", MAX_ROUNDS), 1):
            with located(f"the deal of round {number}"):
                tiles = read_tiles(listed(deal, "it", MAX_TILES), rules)
                if len(tiles) != rules.tile_count:
                    raise InvalidRecord(f"it has {len(tiles)} tiles, not all {rules.tile_count}")
                packed.append(pack_deal(tiles))
    return packed


def _information_state(live: LiveMatch, seat: int) -> str:
    """A line for the seat and the rules, and then one for each round."""
    lines = [f"seat {seat}; rules{_changed_fields(live.rules)}"]
    with live.lock:
        lines += ["; ".join(_recalled(live, number, seat)) for number in range(len(live.rounds))]
    return "\n".join(lines)


def _recalled(live: LiveMatch, number: int, seat: int) -> Iterator[str]:
    rules, played = live.rules, live.rounds[number]
    table = live.match_after(number)[0]["table"]
    tiles, size = unpack_deal(played.deal), rules.hand_size
    if counts_rounds(rules):
        yield f"round {table['round'] + 1}"
    if table["is_snapshot"]:
        view = copy_view(rules, live.opening(number)[0], seat, played.laid)
        yield f"snapshot {view.to_dict() | {'rules': None}}"
        boneyard = tiles[len(tiles) - rules.engine - view.boneyard :]
    else:
        if rules.engine and rules.engine_from == "aside":
            tiles.remove(Tile(*[engine_number(table)] * 2))
        yield "dealt " + _spaced(sorted(tiles[seat * size : (seat + 1) * size], reverse=True))
        boneyard = tiles[rules.players * size :]
        if searched := int(table["searched"]):
            own = (tile if searcher(table, at) == seat else "?" for at, tile in enumerate(boneyard))
            yield "searched " + _spaced(itertools.islice(own, searched))
            del boneyard[:searched]
        why = "highest" if table["led_by_highest"] else f"due {table['due']}"
        yield f"leader {table['leader']} ({why})"

    seen, draws = ["moves"], iter(boneyard)
    for entry in played.log:
        drawn = next(draws) if entry & MOVE_BITS == DRAW else None
        is_own = drawn and mover_of(entry) == seat
        seen.append(f"draw({drawn})" if is_own else str(decode(rules.players, entry)))
    yield _spaced(seen)
    yield "scores " + _spaced(table["scores"][: rules.sides].tolist())
    if played.result:
        yield "left " + " / ".join(map(_spaced, played.result.hands))


@functools.lru_cache(maxsize=1024)
def _changed_fields(rules: Rules) -> str:
    fields = rules.to_dict().items()
    changed = ((name, value) for name, value in fields if value != OPTIONS[name].default)
    return "".join(f" {name}={written(value)}" for name, value in changed) or " default"


def _spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))
