"""Words for why a move is illegal. The engine alone decides that it is."""

import dataclasses

from domino_env._engine.hands import holds
from domino_env._engine.legal import draws_left
from domino_env._engine.state import Hand, Match, Table
from domino_env.rules import Rules
from domino_env.tiles import Move


def upright(move: Move, table: Table) -> Move:
    """`move`, turned to have its higher half first if it opens the round."""
    if table["bare"] and move.matched < move.left_open:
        return dataclasses.replace(move, matched=move.left_open, left_open=move.matched)
    return move


def refusal(rules: Rules, match: Match, move: Move) -> str:
    """Why the engine refused `move`."""
    if match["over"]:
        return "the game is over"
    table = match["table"]
    return f"{move} is illegal: {explain(rules, table, match['hands'][table['turn']], move)}"


def explain(rules: Rules, table: Table, hand: Hand, move: Move) -> str:
    """Why the seat to move, holding `hand`, may not make `move`."""
    opening = table["bare"]
    if move.tile is None:
        return "the opening move must be a play" if opening else _why_not_wait(rules, table, move)
    if holds(table["placed"], *move.tile):
        return f"{move.tile} is already on the table"
    if not holds(hand, *move.tile):
        return f"seat {table['turn']} does not hold {move.tile}"
    if rules.layout == "trains":
        return _why_not_train(rules, table, move)
    return _why_not_lead(rules, move) if opening else _why_not_fit(table, move)


def _why_not_wait(rules: Rules, table: Table, move: Move) -> str:
    if move == Move.PASS:
        if not draws_left(table):
            return "you cannot pass while you can play"
        return "you cannot pass while you can play or draw"
    if rules.draw == "none":
        return "this game has no drawing"
    if not table["boneyard"]:
        return "the boneyard is empty"
    if table["boneyard"] <= rules.reserve:
        return f"the boneyard's last {rules.reserve} tiles are never drawn"
    if table["chaining"]:
        return "a first turn draws no more once it has laid a tile: play on, or pass to end it"
    if not draws_left(table):
        return f"you have used this turn's limit of {rules.draw_limit} draws"
    return "you cannot draw while you can play"


def _why_not_lead(rules: Rules, move: Move) -> str:
    if move.on_double:
        return "there is no double to play on yet: drop the *"
    if rules.layout == "cross":
        return "a cross game opens with a double"
    if move.matched < move.left_open:
        return f"an opening action has its higher half first: play {move.tile}"
    return "the lead must be your highest double, or your heaviest tile if you have no double"


def _why_not_train(rules: Rules, table: Table, move: Move) -> str:
    def name(train: int) -> str:
        return "the public train" if train == rules.players else f"seat {train}'s train"

    train = rules.players if move.train == "m" else int(move.train or 0)
    end = table["trains"][train]
    if int(table["open_trains"]) >> train & 1:
        if move.left_open == end:
            return f"the matching half comes first: write {end}-{move.matched}@{move.train}"
        return f"{name(train)} ends in {end}"
    if table["duty_sides"]:
        number = table["duty"]
        return f"{number}-{number} on {name(table['duty_train'])} must be covered first"
    if table["first_turns"]:
        return f"a first turn is played on your own train, @{table['turn']}"
    return f"{name(train)} is not marked, so only its owner may play on it"


def _why_not_fit(table: Table, move: Move) -> str:
    if table["duty_sides"]:
        number = table["duty"]
        needed = f"play {'an' if number in (8, 11) else 'a'} {number}"
        if move.left_open == number:
            needed += f", with that half first ({number}-{move.matched})"
        if table["opening"] == 1 << int(number):
            return f"the cross is not complete: {needed}"
        return f"the sides of {number}-{number} must be covered first: {needed}"
    if move.on_double and table["ends"][move.matched]:
        return f"the open {move.matched} is a plain end: drop the *"
    if table["double_ends"][move.matched]:
        return f"the open {move.matched} is on a double: play {move.matched}-{move.left_open}*"
    shown = [n for n, ends in enumerate(table["ends"] + table["double_ends"]) if ends]
    if move.left_open in shown:
        return f"the matching half comes first: write {move.left_open}-{move.matched}"
    return f"no end shows {move.matched}: the ends show {', '.join(map(str, shown))}"
