"""The sentences that go with a scene, the same in every medium."""

import itertools
from collections.abc import Sequence

from domino_env.render.scene import Scene, Train
from domino_env.rules.tiles import Move

YOU = "You"  # the name of a person's own seat

_MORE = ("", "one more tile", "two more tiles", "three more tiles", "four tiles")


def facts(scene: Scene) -> list[str]:
    """The round, the boneyard and how the match is won."""
    rules, number = scene.rules, scene.round
    by_rounds = rules.finish == "rounds" and rules.target > 0
    found = []
    if number:
        planned = f" of {rules.target}" if number <= rules.target else ", to break the tie"
        found.append(f"Round {number}{planned * by_rounds}")
    found.append(f"Boneyard {scene.boneyard}")
    if rules.target and not by_rounds:
        aim = "Exactly" if rules.finish == "exact" else "Ends at" if rules.lowest_wins else "Target"
        found.append(f"{aim} {rules.target}")
    return [*found, "Lowest score wins"] if rules.lowest_wins else found


def total(scene: Scene) -> str:
    """What the ends add up to, where that scores."""
    return "" if scene.total is None else f"The ends add up to {scene.total}."


def duty(scene: Scene) -> str:
    """The double that must be covered first, if there is one."""
    if not (owed := scene.duty):
        return ""
    double = f"{owed.number}-{owed.number}"
    if owed.train is not None:
        return f"The {double} on {train_name(scene, owed.train)} must be covered."
    return f"The {double} must be covered with {_MORE[owed.sides]}."


def caption(scene: Scene) -> str:
    """What has just happened, and what comes next."""
    if scene.turn is None:
        return " ".join(filter(None, (outcome(scene), verdict(scene))))
    name = scene.names[scene.turn]
    next_up = "Your turn." if name == YOU else f"{name} to move."
    if scene.moves:
        return f"{news(scene)} {next_up}"
    return next_up if scene.tiles else "Your lead." if name == YOU else f"{name} to lead."


def news(scene: Scene) -> str:
    """The latest turn."""
    if not scene.moves:
        return ""
    last, score = scene.movers[-1], scene.scored.get(len(scene.moves) - 1)
    told = f"{scene.names[last]} {latest_turn(scene, last)}."
    if score and scene.moves[-1] == Move.PASS:
        told += f" {side_name(scene, score.side)} scored {score.points} for making everyone pass."
    return told


def latest_turn(scene: Scene, seat: int) -> str:
    """What `seat` last did, as in `drew 2 and played 6-4`."""
    turns = itertools.groupby(reversed(range(len(scene.moves))), scene.movers.__getitem__)
    turn = next((sorted(places) for mover, places in turns if mover == seat), [])
    deeds = []
    for kind, run in itertools.groupby(turn, lambda place: scene.moves[place].kind):
        places = list(run)
        if kind == "draw":
            deeds.append(f"drew {len(places)}")
        elif kind == "play":
            deeds.append(_plays(scene, seat, places))
        elif not scene.in_chain[places[0]]:
            deeds.append("passed")
    return listing(deeds)


def outcome(scene: Scene) -> str:
    """How the round ended."""
    rules, result = scene.rules, scene.result
    if result is None:
        return "The game is over."
    if result.ending == "target":
        return news(scene)
    counted = " The pips left in each hand count against it." * rules.lowest_wins
    if result.winner is None:
        return f"The round is blocked, and drawn.{counted}"
    name = scene.names[result.winner]
    how = "went out" if result.ending == "out" else "won the blocked round"
    if rules.lowest_wins:
        return f"{name} {how}.{counted}"
    if min(scene.gains, default=0) < 0:
        return f"{name} {how}, which wipes the score."
    if scene.is_capicua:
        how += " on both ends, a capicua,"
    last_play = f"{news(scene)} " if len(scene.moves) - 1 in scene.scored else ""
    return f"{last_play}{name} {how} and scored {result.award}."


def verdict(scene: Scene) -> str:
    """Who won the match, or why it goes on past its target."""
    rules, winner = scene.rules, scene.winner
    if not (scene.over and scene.result):
        reached = (scene.round or 0) if rules.finish == "rounds" else max(scene.scores)
        overtime = scene.result and 0 < rules.target <= reached
        return "First place is shared, so there is another round." if overtime else ""
    if winner is None:
        return "Nobody won the match."
    won = f"{side_name(scene, winner)} won the match"
    if rules.lowest_wins:
        return (
            f"{won} with the lowest score, {scene.scores[winner]}." if rules.target else f"{won}."
        )
    next_best = max(score for side, score in enumerate(scene.scores) if side != winner)
    return f"{won}, {scene.scores[winner]} to {next_best}."


def prompt(scene: Scene, legal: Sequence[Move]) -> str:
    """What the seat on turn may do, and why it must draw or pass."""
    playable, on_trains = any(move.tile for move in legal), scene.rules.layout == "trains"
    if not scene.tiles:
        forced = len(legal) == 1 and scene.hand_sizes[scene.turn or 0] > 1
        if scene.rules.layout == "cross":
            return "Lead a double."
        return f"You must lead your highest tile, {legal[0]}." if forced else "Lead any tile."
    if scene.chaining:
        return (
            "Add to your train, or end your turn." if playable else "No more fits: end your turn."
        )
    if playable:
        if scene.first_turn:
            return "Lay as long a chain as you like on your own train."
        return "Play a tile, or draw." if Move.DRAW in legal else "Play a tile."
    stuck = "Nothing fits" + " a train that is open to you" * on_trains
    if scene.duty:
        stuck = f"You hold no {scene.duty.number}"
    if Move.DRAW in legal:
        return f"{stuck}, so you must draw."
    unmarked = on_trains and scene.turn not in scene.marked
    marks = " That opens your train to all." if unmarked else ""
    return f"{stuck} and {_why_no_draw(scene)}, so you must pass.{marks}"


def worded(scene: Scene, move: Move) -> str:
    """A move of the seat on turn, as in `6-4 on the 6`."""
    if move.tile is None or not scene.tiles:
        return "end the turn" if move == Move.PASS and scene.chaining else str(move)
    if move.train is not None:
        return f"{move.tile} on {train_name(scene, move.train)}"
    return f"{move.tile} on the {'double ' * move.on_double}{move.matched}"


def train_name(scene: Scene, train: Train) -> str:
    """A train, as a sentence has it."""
    if train == "m":
        return "the public train"
    return "your train" if scene.names[train] == YOU else f"{scene.names[train]}'s train"


def train_label(scene: Scene, train: Train) -> str:
    """A train, as the sign at its head has it."""
    return "Public" if train == "m" else scene.names[train]


def side_name(scene: Scene, side: int) -> str:
    return listing(scene.names[side :: scene.rules.sides])


def listing(items: Sequence[str]) -> str:
    """Items as a sentence lists them."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _plays(scene: Scene, seat: int, places: list[int]) -> str:
    moves = [scene.moves[place] for place in places]
    if moves[-1].misplay:
        return f"misplayed {moves[-1].tile}"
    tiles = f"{len(moves)} tiles" if len(moves) > 2 else listing([str(m.tile) for m in moves])
    train, score = moves[-1].train, scene.scored.get(places[-1])
    elsewhere = train is not None and train != seat and all(m.train == train for m in moves)
    where = f" on {train_name(scene, train)}" if train is not None and elsewhere else ""
    return f"played {tiles}{where}{f' for {score.points}' if score else ''}"


def _why_no_draw(scene: Scene) -> str:
    if scene.rules.draw == "none":
        return "this game has no drawing"
    if not scene.boneyard:
        return "the boneyard is empty"
    if scene.boneyard <= scene.rules.reserve:
        return "the rest of the boneyard is never drawn"
    return "you may draw no more this turn"
