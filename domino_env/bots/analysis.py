"""What a seat can work out: where the hidden tiles probably are, and what each move is worth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.determinisation import rewind
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import action_of_one, play
from domino_env._engine.rng import roll, streams
from domino_env._engine.state import Buffer
from domino_env._util.validation import whole
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import Player, check_on_turn, turns_at
from domino_env.bots.search import analysis as kernel
from domino_env.bots.searchers import evaluator_for, moves_in, position_in, workspace_for
from domino_env.game.sampling import MAX_GAMES, sample_matches
from domino_env.game.view import PlayerView, as_view, known_in, log_in, past_in
from domino_env.rules.tiles import Move

_STRIDE = 32
_EPSILON = 0.005  # the share of a seat's moves that may be unlike the model's
_FEWEST_SAMPLES = 40  # the weights are flattened until they are worth so many equal ones

Numbers = NDArray[np.float64]


def beliefs(
    view: PlayerView, samples: int = 1000, seed: int | None = None, model: BotSpec | None = None
) -> NDArray[np.float32]:
    """The chance of each hidden tile's place, as `players` symmetric planes of numbers by numbers.

    They are the other seats' hands, clockwise from the view's, and last the tiles that nobody holds
    or has played. Every deal that agrees with the view counts the same. With a `model`, each counts
    by how likely that bot was to make the other seats' moves.
    """
    view = as_view(view)
    samples, (rng, bot_seed) = whole(samples, "samples", 1, MAX_GAMES), streams(seed, 2)[:, None]
    bot = None if model is None else load_bot(model, int(bot_seed[0]))
    if bot is not None:
        bot.check_fit(view.rules)
    matches, numbers = sample_matches(view, samples, _STRIDE, rng), view.rules.max_pip + 1
    others = (view.seat + np.arange(1, view.rules.players)) % view.rules.players
    hands = matches["hands"][:, others, :numbers]
    weights = np.ones(samples) if bot is None else _tempered(_log_odds(bot, view, matches, rng))

    (table,), own = known_in(view)
    unseen = ~(own | table["placed"])[:numbers]
    face_down = unseen & ~np.bitwise_or.reduce(hands, axis=1)
    places = np.concatenate((hands, face_down[:, None]), axis=1)
    planes = [np.tensordot(weights, places >> half & 1, 1) for half in range(numbers)]
    return np.asarray(np.stack(planes, axis=2) / weights.sum(), np.float32)


def _log_odds(bot: Player, view: PlayerView, matches: Buffer, rng: Buffer) -> Numbers:
    """For each of `matches`, the log of how likely `bot` was to do as the others did."""
    by_member = [
        np.log(share) + _replay(member, view, matches, rng)
        for member, share in zip(members_of(bot), shares_of(bot), strict=True)
    ]
    return np.asarray(np.logaddexp.reduce(by_member))


def _replay(bot: Player, view: PlayerView, dealt: Buffer, rng: Buffer) -> Numbers:
    rules, matches = view.rules.replace(target=0), dealt.copy()
    totals, logs = np.zeros(len(matches)), np.tile(log_in(view), (len(matches), 1))
    _rewind_all(matches, known_in(view)[0])
    for code, mover in zip(past_in(view), view.movers, strict=True):
        if mover != view.seat and code < MISPLAY:
            # The table is the same in all, so the bot is asked once for each hand.
            hands = np.ascontiguousarray(matches["hands"][:, mover])
            _, rows, places = np.unique(hands.view(f"V{hands.strides[0]}")[:, 0], True, True)
            turns = turns_at(rules, matches, rows, logs, bot.moves_read(rules))
            turns.luck = streams(roll(rng, 1 << 30), len(rows))[:, None]
            action = action_of_one(matches["table"][:1], code)
            chances = bot.answer(turns, weighed=True).probabilities[places, action]
            totals += np.log(_EPSILON + (1 - _EPSILON) * chances)
        _play_all(matches, code)
    return totals


def _tempered(log_weights: Numbers) -> Numbers:
    """A few heavy deals would make every other place look impossible."""
    log_weights, fewest = (
        log_weights - log_weights.max(),
        min(_FEWEST_SAMPLES, len(log_weights) / 4),
    )
    while (weights := np.exp(log_weights)).sum() ** 2 < fewest * np.square(weights).sum():
        log_weights *= 0.9
    return np.asarray(weights)


@compiled
def _rewind_all(matches: Buffer, seen: Buffer) -> None:
    """Go back to the deal. Its scores are not known, so the round is played as a single one."""
    for row in range(len(matches)):
        rewind(matches[row], seen[0])


@compiled
def _play_all(matches: Buffer, move: int) -> None:
    for row in range(len(matches)):
        play(matches[row], move)


@dataclass(frozen=True)
class Verdict:
    """What one move is worth."""

    value: float
    """The net points to come in a single round, or the chance of winning a match."""
    cost: float
    """How far that is behind the best move's."""
    cost_ci: tuple[float, float]
    """A 95% interval for the cost. If it starts at 0, the move may be as good as any."""


def analyse(view: PlayerView, seed: int | None = None) -> dict[Move, Verdict]:
    """The `value`, `cost` and `cost_ci` of each legal move, the best first.

    The others' moves weigh the deals as they do for `master`, and `expert` plays on for all seats.
    If the seat can tell where every tile is, the round is solved instead.
    """
    view = as_view(view)
    check_on_turn(view)
    work = workspace_for(view, kernel.ROLLOUTS)
    count = kernel.analyse(*position_in(view), streams(seed, 1), work, evaluator_for(view.rules))
    moves = moves_in(view, work, count)
    columns = (each[:count].tolist() for each in (work.scores, work.cost_lows, work.cost_highs))
    rows = sorted(zip(moves, *columns, strict=True), key=lambda row: -row[1])
    best = rows[0][1]
    return {move: Verdict(value, best - value, (low, high)) for move, value, low, high in rows}
