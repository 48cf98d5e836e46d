"""`compare`: bots against each other, on the same deals from every seat."""

import itertools
import time
from collections.abc import Mapping, Sequence

import numpy as np

from domino_env._util.files import PathLike
from domino_env._util.validation import listed, whole
from domino_env.arena.playing import Dealer
from domino_env.arena.results import Comparison
from domino_env.arena.running import Options, play_tables
from domino_env.arena.seating import seat_lineup, seat_pairs
from domino_env.arena.tally import Tally
from domino_env.bots.loading import BotSpec, own_game, spec_name
from domino_env.bots.matches import check_match_length
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import Bot, is_stateless
from domino_env.errors import DominoError
from domino_env.game.game import Game
from domino_env.rules.rules import Rules, RulesLike, as_rules

MAX_BOTS = 32
MAX_GAMES = 10**12
_TIMED_MOVES = 40

Bots = Sequence[BotSpec] | Mapping[str, BotSpec]


def compare(
    bots: Bots,
    rules: RulesLike | None = None,
    *,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    lineup: bool = False,
    sequential: bool = False,
    records: PathLike | None = None,
    max_records: int = 100,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Play every pair of `bots` for so many single `rounds` or whole `matches`.

    A bot is anything that `load_bot` takes, and a mapping gives them names. A `lineup` seats them
    all at one table instead. A `sequential` run stops each table as soon as its verdicts are in.
    Without `rules`, they play the game that they were trained for, or else `draw`.
    The first `max_records` games of each table are saved in the folder `records`.
    A bot that raises or plays illegally raises `ComparisonFailed`, with the results so far.
    """
    names, specs = read_bots(bots)
    if len(specs) < 2:
        raise DominoError("a comparison needs at least two bots: add one, such as greedy")
    rules, games = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    tally = Tally(rules, (seat_lineup if lineup else seat_pairs)(names, rules), sequential)
    options = Options(seed, records, max_records, workers, progress)
    return play_tables(names, specs, tally, games, options, lambda dealer: _results(dealer, tally))


def read_games(rules: Rules, rounds: int | None, matches: int | None) -> tuple[Rules, int]:
    """The rules to play by, and how many games."""
    if (rounds is None) == (matches is None):
        raise DominoError("say how much to play, with either rounds or matches but not both")
    if matches is None:
        return rules.replace(target=0), whole(rounds, "rounds", 1, MAX_GAMES)
    check_match_length(rules)
    return rules, whole(matches, "matches", 1, MAX_GAMES)


def read_bots(bots: Bots) -> tuple[list[str], list[BotSpec]]:
    """The bots' names and specs."""
    specs = listed(list(bots.values()) if isinstance(bots, Mapping) else bots, "bots", MAX_BOTS)
    return list(map(str, bots) if isinstance(bots, Mapping) else map(spec_name, specs)), specs


def _results(dealer: Dealer, tally: Tally) -> Comparison:
    seconds_per_move = [
        float(np.dot(shares_of(bot), [_time_alone(each, dealer.rules) for each in members_of(bot)]))
        if all(map(is_stateless, members_of(bot)))
        else seconds / (answers or 1)
        for bot, seconds, answers in zip(
            dealer.bots, tally.seconds.tolist(), tally.answers.tolist(), strict=True
        )
    ]
    pairs = [(contest.opponent, tally.pair(at)) for at, contest in enumerate(tally.contests)]
    return Comparison(
        rules=dealer.rules,
        seed=dealer.seed,
        sequential=tally.sequential,
        pairs=tuple(pair for opponent, pair in pairs if opponent is not None),
        standings=tally.standings(seconds_per_move),
        lineup=tuple(pair for opponent, pair in pairs if opponent is None),
    )


def _time_alone(bot: Bot, rules: Rules) -> float:
    """The median time of `choose`, for a bot that the arena itself never asks that way."""
    seeds, times = itertools.count(), []
    game = Game(rules, next(seeds))
    for _ in range(_TIMED_MOVES):
        game = Game(rules, next(seeds)) if game.over else game
        view = game.view(game.turn)
        began = time.perf_counter()
        move = bot.choose(view)
        times.append(time.perf_counter() - began)
        game.play(move)
    return sorted(times)[_TIMED_MOVES // 2]
