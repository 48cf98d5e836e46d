"""Reading a position: its moves are replayed on a public table, and each must be possible."""

from typing import Any, NamedTuple

import numpy as np

from domino_env._deals import allowed_places, fill_places
from domino_env._engine.hands import add_tile, holds
from domino_env._engine.inference import places_for
from domino_env._engine.intrinsics import LANES
from domino_env._engine.layouts.placing import live_numbers
from domino_env._engine.legal import is_legal, is_misplay, to_draw
from domino_env._engine.moves import MISPLAY, encode
from domino_env._engine.packing import new_matches
from domino_env._engine.retracing import history_of
from domino_env._engine.state import MAX_MOVES, MAX_TILES, Buffer, Hand, Table
from domino_env._engine.turns import clear_table, show_move
from domino_env._refusals import explain, upright
from domino_env._values import check_format, fields_of, flag, listed, located, one_of, whole
from domino_env.errors import InvalidPosition
from domino_env.rules import Rules, counts_rounds
from domino_env.tiles import Move, Tile, all_tiles, read_tiles

FORMAT = 1
MAX_SCORE = MAX_ROUND = 1_000_000
NO_DEAL = "no deal agrees with this position: check the hand, the lead, and each draw and pass"
_REQUIRED = ("rules", "seat", "hand", "leader", "lead", "moves")
_FIELDS = (*_REQUIRED, "scores", "round", "due", "over", "format")


class Position(NamedTuple):
    rules: Rules
    seat: int
    moves: tuple[Move, ...]
    over: bool
    table: Table
    hand: Hand


def read_position(position: object) -> Position:
    """Check a position, and rebuild the table that it describes."""
    with located("", InvalidPosition):
        fields = fields_of(position, _FIELDS, _REQUIRED)
        check_format(fields.get("format", FORMAT), FORMAT)
        with located("rules"):
            given = fields["rules"]  # never a path: positions come from strangers
            rules = Rules.preset(given) if isinstance(given, str) else Rules.from_dict(given)
        seat = whole(fields["seat"], "seat", 0, rules.players - 1)
        with located("hand"):
            tiles = read_tiles(listed(fields["hand"], "it", MAX_TILES), rules)
        tables = _set_table(rules, fields)
        table = tables[0]
        moves = []
        for number, written in enumerate(listed(fields["moves"], "moves", MAX_MOVES), 1):
            with located(f"move {number}"):
                moves.append(_replay(rules, table, Move.parse(written)))
        _check_hand(table, seat, tiles)
        blocked = _must_be_blocked(rules, tables, seat, tuple(tiles), tuple(moves))
        over = flag(fields.get("over", False), "over") or blocked or _someone_is_out(rules, table)
        return Position(rules, seat, tuple(moves), over, table, _hand_of(tiles))


def _set_table(rules: Rules, fields: dict[str, Any]) -> Buffer:
    leader = whole(fields["leader"], "leader", 0, rules.players - 1)
    due = whole(fields.get("due", leader), "due", 0, rules.players - 1)
    by_highest = one_of(fields["lead"], ("highest", "free"), "lead") == "highest"
    if due != leader and (by_highest or rules.layout != "cross"):
        raise InvalidPosition("due differs from leader only after a free lead in a cross game")
    if rules.engine and (by_highest or due != leader):
        raise InvalidPosition("with an engine, lead is free and no seat is skipped")
    scores = listed(fields.get("scores", [0] * rules.sides), "scores", MAX_TILES)
    if len(scores) != rules.sides:
        raise InvalidPosition(f"scores must have one number for each of the {rules.sides} sides")
    tables = new_matches(rules, 1)["table"]
    table, most = tables[0], rules.target if rules.finish == "exact" and rules.target else MAX_SCORE
    table["scores"][: rules.sides] = [whole(score, "each score", 0, most) for score in scores]
    table["round"] = whole(fields.get("round", 0), "round", 0, MAX_ROUND) * counts_rounds(rules)
    clear_table(table, leader, due, by_highest)
    return tables


def _replay(rules: Rules, table: Table, move: Move) -> Move:
    """Make `move` on the table, if some hand would allow it."""
    move = upright(move, table)
    code, seat = encode(rules, move), int(table["turn"])
    if _someone_is_out(rules, table):
        raise InvalidPosition(f"the round was over before {move}")
    # The kindest hand holds just the tile, and for a misplay also whatever else would fit.
    tiles = [] if move.tile is None else [move.tile]
    if move.misplay:
        tiles = [tile for tile in all_tiles(rules.max_pip) if _could_hold(table, seat, tile)]
    hand = _hand_of(tiles)
    if move.tile is not None:
        _check_could_hold(table, seat, move.tile)
    legal = is_legal(table, hand, code)
    if move.misplay and (legal or not is_misplay(table, hand, code)):
        raise InvalidPosition(f"{move} is marked as a misplay, but cannot be one here")
    if not move.misplay and not legal:
        raise InvalidPosition(f"{move} is not possible: {explain(rules, table, hand, move)}")
    show_move(table, code + MISPLAY * move.misplay)
    return move


def _check_hand(table: Table, seat: int, tiles: list[Tile]) -> None:
    size = table["hand_sizes"][seat]
    if len(tiles) != size:
        raise InvalidPosition(
            f"hand has {len(tiles)} tiles, but after these moves seat {seat} holds {size}"
        )
    with located("hand"):
        for tile in tiles:
            _check_could_hold(table, seat, tile)


def _must_be_blocked(
    rules: Rules, tables: Buffer, seat: int, hand: tuple[Tile, ...], moves: tuple[Move, ...]
) -> bool:
    """Whether the round is blocked in every deal that agrees with the position. One must."""
    table = tables[0]
    allowed = allowed_places(rules, table, seat, hand, moves, history_of(rules, tables, moves))
    if not fill_places(list(allowed.values())):
        raise InvalidPosition(NO_DEAL)
    if not moves or to_draw(table) or _someone_is_out(rules, table):
        return False
    live = live_numbers(table)
    in_hands = (1 << rules.tile_count - rules.engine - int(table["boneyard"])) - 1
    for tile, places in allowed.items():
        if holds(table["placed"], *tile) or not (live >> tile.high | live >> tile.low) & 1:
            continue
        if tile in hand or fill_places(list((allowed | {tile: places & in_hands}).values())):
            return False
    # A block ends the round at once, except that one from the deal ends on the first pass.
    if moves[-1].misplay or (moves[-1] == Move.PASS and len(moves) > 1):
        raise InvalidPosition(
            "nobody can play or draw, so the round was blocked before its last moves: "
            "drop the closing passes"
        )
    return True


def _could_hold(table: Table, seat: int, tile: Tile) -> bool:
    return not holds(table["placed"], *tile) and places_for(table, seat, *tile) > 0


def _check_could_hold(table: Table, seat: int, tile: Tile) -> None:
    if holds(table["placed"], *tile):
        raise InvalidPosition(f"{tile} is already on the table")
    if not _could_hold(table, seat, tile):
        raise InvalidPosition(
            f"seat {seat} cannot hold {tile}: the lead, or its own draw or pass, ruled that out"
        )


def _someone_is_out(rules: Rules, table: Table) -> bool:
    return 0 in table["hand_sizes"].tolist()[: rules.players]


def _hand_of(tiles: list[Tile]) -> Hand:
    hand = np.zeros(LANES, np.int16)
    for tile in tiles:
        add_tile(hand, *tile)
    return hand
