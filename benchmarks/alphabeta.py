"""A bot against the `dominoes` package's search player, in `block-partnership`.

python benchmarks/alphabeta.py [BOT] [ROUNDS]
"""

import random
import statistics
import sys
from typing import Any

import dominoes
from dominoes.players import bota_gorda, probabilistic_alphabeta
from tables import head, row

from domino_env import Bot, Game, Move, Rules, Tile, load_bot

RULES = Rules.preset("block-partnership", target=0)
SEARCH = probabilistic_alphabeta(start_move=8, sample_size=8, player=bota_gorda)


def as_move(peer: Any, domino: Any, left: bool) -> Move:
    tile = Tile.parse(list(domino))
    if not len(peer.board):
        return Move("play", *tile)
    end = peer.board.left_end() if left else peer.board.right_end()
    return Move("play", end, tile.pips - end)


def net_points(bot: Bot, side: int, seed: int) -> int:
    """One round, mirrored in both engines so that each player is asked through its own."""
    random.seed(seed)  # the package deals and samples from the global generator
    peer = dominoes.Game.new(starting_player=0)
    game = Game(RULES, deals=[[list(domino) for hand in peer.hands for domino in hand]])
    while not game.over:
        if game.legal_moves() == [Move.PASS]:
            game.play(Move.PASS)
            continue
        if RULES.side_of(game.turn) == side:
            move = bot.choose(game.view(game.turn))
            theirs = next(each for each in peer.valid_moves if as_move(peer, *each) == move)
        else:
            bota_gorda(peer)  # heaviest first: before the search starts, and among its ties
            SEARCH(peer)
            theirs = peer.valid_moves[0]
        game.play(as_move(peer, *theirs))
        peer.make_move(*theirs)
    return game.scores[side] - game.scores[1 - side]


def interval(samples: list[float]) -> str:
    margin = 1.96 * statistics.stdev(samples) / len(samples) ** 0.5
    return f"{statistics.mean(samples):.1f} ± {margin:.1f}"


def main(spec: str = "expert-v1", rounds: str = "1000") -> None:
    bot, wins, points = load_bot(spec, seed=0), [], []
    for deal in range(int(rounds) // 2):
        both = [net_points(bot, side, deal) for side in (0, 1)]
        wins.append(50.0 * sum(each > 0 for each in both))  # a drawn round is not a win
        points.append(sum(both) / 2)
        print(f"{2 * len(wins)} of {rounds} rounds", end="\r", file=sys.stderr)
    head("bot", "rounds", "net points a round", "percentage of rounds won")
    row(f"`{spec}`", f"{2 * len(wins):,}", interval(points), interval(wins))


if __name__ == "__main__":
    main(*sys.argv[1:])
