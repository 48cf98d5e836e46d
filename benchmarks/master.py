"""What `master` gains on `expert`, as Markdown: python benchmarks/master.py [GAME:SEATS:ROUNDS...]

`master` plays one side against `expert`. Wherever it departs from the expert's move, both moves are
played out by the expert on the true hands, for many orders of the boneyard. Summed over a round,
the differences have the same mean as `domino-env compare` gives, without the luck of the draw.
"""

import sys

import numpy as np
from tables import head, row

from domino_env import Game, Move, Rules, load_bot
from domino_env._engine.moves import encode
from domino_env.bots.matches import equity_of
from domino_env.bots.search.network_rollouts import roll_out
from domino_env.bots.search.workspace import new_workspace
from domino_env.bots.searchers import evaluator_for
from domino_env.game.game import live_match

FIRST_SEED = 20_261_227  # no tuning used these deals
ORDERS = 32
DEPTH = 10_000  # longer than any round, so the expert makes every move and nothing is solved
GAMES = ["block-partnership:4:800", "cross:2:400", "draw:2:600", "all-fives:2:400"]


def advantage(game: Game, move: Move, usual: Move, random: np.random.Generator) -> float:
    """The net points by which `move` beats the `usual` one, if the expert plays on."""
    rules, match, left = game.rules, live_match(game).match, game.view(0).boneyard
    work = new_workspace(rules.players, 2 * ORDERS, equity_of(rules))
    orders = ORDERS if rules.draw != "none" else 1
    places = np.arange(rules.tile_count - rules.engine)[::-1][:left]
    places += places >= match["set_aside"]
    work.deals[:] = match
    for deal in work.deals["deal"]:
        deal[places] = random.permutation(deal[places])
    work.tried[:2] = encode(rules, move), encode(rules, usual)
    roll_out(work, orders, 2, DEPTH, 1 << 30, evaluator_for(rules))
    return float(work.returns[: 2 * orders].reshape(-1, 2).mean(0) @ (1, -1))


def measure(name: str, players: int, rounds: int) -> None:
    rules, random = Rules.preset(name, players, target=0), np.random.default_rng(FIRST_SEED)
    master, expert = load_bot("master", 0), load_bot("expert")
    gains = np.zeros(rounds)
    for index in range(rounds):
        game, gain = Game(rules, FIRST_SEED + index), 0.0
        while not game.over:
            if len(legal := game.legal_moves()) == 1:
                game.play(legal[0])
                continue
            view = game.view(game.turn)
            move = usual = expert.choose(view)
            if rules.side_of(game.turn) == index % rules.sides:
                move = master.choose(view)
            gain += advantage(game, move, usual, random) if move != usual else 0.0
            game.play(move)
        gains[index] = gain
    points = f"{gains.mean():+.2f} ± {1.96 * gains.std(ddof=1) / rounds**0.5:.2f}"
    row(f"`{name}`, {players}", f"{rounds:,}", points)


if __name__ == "__main__":
    head("game, players", "rounds", "net points a round")
    for spec in sys.argv[1:] or GAMES:
        preset, *numbers = spec.split(":")
        measure(preset, *map(int, numbers))
