"""The sentences that go with a scene, the same in every medium.

Those that the table's page says too are in `CAPTIONS`, which it gets as data.
"""

import itertools
from collections.abc import Sequence

from domino_env.render.scene import Scene, Train
from domino_env.rules.tiles import Move

YOU = "You"  # the name of a person's own seat

CAPTIONS = {
    "lead_double": "Lead a double.",
    "lead_any": "Lead any tile.",
    "lead_highest": "You must lead the highest double, {tile}.",
    "lead_heaviest": "You must lead the heaviest tile, {tile}.",
    "begin_chain": "Only your own train is open in a first turn: lay as long a chain as you like.",
    "chain_on": "Add to your train, or end your turn.",
    "chain_done": "No more fits: end your turn.",
    "play": "Play a tile.",
    "play_or_draw": "Play a tile, or draw.",
    "lacks": "You hold no {number}",
    "no_fit": "Nothing fits",
    "no_fit_on_own": "Nothing fits your own train",
    "no_fit_on_trains": "Nothing fits a train that is open to you",
    "must_draw": "{stuck}, so you must draw.",
    "must_pass": "{stuck} and {why}, so you must pass.",
    "marks": "That marks your train, and opens it to all.",
    # Why, by the code with which a draw would be refused
    "no_drawing": "this game has no drawing",
    "no_boneyard": "the boneyard is empty",
    "only_reserve": "the rest of the boneyard is never drawn",
    "draw_limit": "you may draw no more this turn",
    "no_winner": "Nobody won the match.",
    "won": "{side} won the match.",
    "won_by": "{side} won the match, {score} to {next}.",
    "won_lowest": "{side} won the match with the lowest score, {score}.",
    "on_end": "{tile} on the {number}",
    "on_double": "{tile} on the double {number}",
    "on_train": "{tile} on {train}",
}

_MORE = ("", "one more tile", "two more tiles", "three more tiles", "four tiles")


def say(caption: str, **blanks: object) -> str:
    """One of `CAPTIONS`, filled in."""
    return CAPTIONS[caption].format(**blanks)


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
        return say("no_winner")
    told = "won_by" if not rules.lowest_wins else "won_lowest" if rules.target else "won"
    next_best = max(score for side, score in enumerate(scene.scores) if side != winner)
    return say(told, side=side_name(scene, winner), score=scene.scores[winner], next=next_best)


def prompt(scene: Scene, legal: Sequence[Move]) -> str:
    """What the seat on turn may do, and why it must draw or pass."""
    playable, on_trains = any(move.tile for move in legal), scene.rules.layout == "trains"
    if not scene.tiles:
        if scene.rules.layout == "cross":
            return say("lead_double")
        if len(legal) == scene.hand_sizes[scene.turn or 0]:
            return say("lead_any")
        is_double = legal[0].matched == legal[0].left_open
        return say("lead_highest" if is_double else "lead_heaviest", tile=legal[0])
    if scene.chaining:
        return say("chain_on" if playable else "chain_done")
    if playable:
        usual = "play_or_draw" if Move.DRAW in legal else "play"
        return say("begin_chain" if scene.first_turn else usual)
    no_fit = "no_fit_on_own" if scene.first_turn else "no_fit_on_trains" if on_trains else "no_fit"
    stuck = say("lacks", number=scene.duty.number) if scene.duty else say(no_fit)
    if Move.DRAW in legal:
        return say("must_draw", stuck=stuck)
    told = say("must_pass", stuck=stuck, why=say(_why_no_draw(scene)))
    return f"{told} {say('marks')}" if on_trains and scene.turn not in scene.marked else told


def worded(scene: Scene, move: Move) -> str:
    """A move of the seat on turn, as in `6-4 on the 6`."""
    if move.tile is None or not scene.tiles:
        return "end the turn" if move == Move.PASS and scene.chaining else str(move)
    if move.train is not None:
        return say("on_train", tile=move.tile, train=train_name(scene, move.train))
    return say("on_double" if move.on_double else "on_end", tile=move.tile, number=move.matched)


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
        return "no_drawing"
    if scene.boneyard <= scene.rules.reserve:
        return "only_reserve" if scene.boneyard else "no_boneyard"
    return "draw_limit"
