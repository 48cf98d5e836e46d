"""`compare`: bots against each other, on the same deals from every seat."""

import itertools
import json
import os
import secrets
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing

from threadpoolctl import threadpool_limits

from domino_env._io.files import PathLike
from domino_env._io.progress import progress_bar
from domino_env._values import listed, whole
from domino_env.arena.playing import Batch, Dealer, Failure
from domino_env.arena.records import RecordFolder, record_folder
from domino_env.arena.results import Comparison, ComparisonFailed, Interrupted
from domino_env.arena.seating import seat_lineup, seat_pairs
from domino_env.arena.spreading import Outcome, Play, spread
from domino_env.arena.tally import Tally
from domino_env.arena.workers import usable_cores
from domino_env.bots.base import Bot, check_fit, is_stateless, name_of, plays_in_batches
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.game import Game
from domino_env.rules import Rules, RulesLike, as_rules

MAX_BOTS = 32
MAX_GAMES = 10**12
MAX_WORKERS = 256
_TIMED_MOVES = 40

Bots = Sequence[BotSpec] | Mapping[str, BotSpec]


def compare(
    bots: Bots,
    rules: RulesLike = "draw",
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
    The first `max_records` games of each table are saved in the folder `records`.
    A bot that raises or plays illegally raises `ComparisonFailed`, with the results so far.
    """
    rules, games = read_games(as_rules(rules), rounds, matches)
    seed = secrets.randbits(32) if seed is None else whole(seed, "seed")
    workers = usable_cores() if workers is None else whole(workers, "workers", 1, MAX_WORKERS)
    most = 0 if records is None else whole(max_records, "max_records", 1)
    names, specs = _read_bots(bots)
    seating = (seat_lineup if lineup else seat_pairs)(names, rules)
    # A bot that meets itself may play copies, which are not saved.
    recorded = most * (rules.players if len(set(names)) < len(names) else 1)
    tally = Tally(rules, seating, sequential)
    deals = -(-games // len(seating.tables[0]))

    def make_dealer() -> Dealer:
        loaded = [load_bot(spec, seed) for spec in specs]
        for bot in loaded:
            check_fit(bot, rules)
        return Dealer(rules, specs, loaded, seating.tables, seed, recorded)

    with ExitStack() as stack:
        dealer, play = stack.enter_context(spread(make_dealer, specs, workers))
        folder = None
        if records is not None:
            folder = stack.enter_context(record_folder(records, names, most))
        try:
            with threadpool_limits(1):
                failure = _run(dealer, play, tally, deals, folder, progress)
        except DominoError as error:
            raise ComparisonFailed(
                str(error), _results(dealer, tally) if tally.deals else None
            ) from None
        except KeyboardInterrupt:
            raise Interrupted(_results(dealer, tally) if tally.deals else None) from None
    if failure:
        raise _blame(failure, names[failure.bot], _results(dealer, tally) if tally.deals else None)
    return _results(dealer, tally)


def read_games(rules: Rules, rounds: int | None, matches: int | None) -> tuple[Rules, int]:
    """The rules to play by, and how many games."""
    if (rounds is None) == (matches is None):
        raise DominoError("say how much to play, with either rounds or matches but not both")
    if matches is None:
        return rules.replace(target=0), whole(rounds, "rounds", 1, MAX_GAMES)
    return rules, whole(matches, "matches", 1, MAX_GAMES)


def _read_bots(bots: Bots) -> tuple[list[str], list[BotSpec]]:
    specs = listed(list(bots.values()) if isinstance(bots, Mapping) else bots, "bots", MAX_BOTS)
    if len(specs) < 2:
        raise DominoError("a comparison needs at least two bots: add one, such as greedy")
    return list(map(str, bots) if isinstance(bots, Mapping) else map(spec_name, specs)), specs


def spec_name(spec: BotSpec) -> str:
    """What results call a bot, before it is loaded."""
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else name_of(spec)


def _run(
    dealer: Dealer,
    play: Play,
    tally: Tally,
    deals: int,
    folder: RecordFolder | None,
    progress: bool,
) -> Failure | None:
    """Play into `tally` until the deals run out, every verdict is in, or a bot fails."""
    playing = set(range(len(dealer.tables)))
    batches = (Batch(each, tuple(sorted(playing))) for each in _split(deals, dealer.bots))
    with (
        progress_bar("comparing", progress) as report,
        closing(_outcomes(dealer, play, batches)) as outcomes,
    ):
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                return outcome
            # Workers run ahead, so they may have played at a table that has since stopped.
            played = {table: games for table, games in outcome.items() if table in playing}
            tally.add(played)
            if folder:
                for table, games in played.items():
                    folder.save(dealer.tables[table], games.records)
            report(tally.deals / deals, f"{tally.deals * len(dealer.tables[0]):,} games")
            if tally.sequential:
                playing &= tally.undecided()
                if not playing:
                    break
    return None


def _split(deals: int, bots: Sequence[Bot]) -> Iterator[range]:
    """Batches grow with the run, so that slow bots report early and fast ones waste no time."""
    fewest, most = (256, 2048) if all(map(plays_in_batches, bots)) else (1, 256)
    start = 0
    while start < deals:
        stop = min(start + min(max(start // 8, fewest), most), deals)
        yield range(start, stop)
        start = stop


def _outcomes(
    dealer: Dealer, play: Play, batches: Iterator[Batch]
) -> Generator[Outcome, None, None]:
    # The first batch is played here, so that workers start with everything compiled.
    yield dealer.play(next(batches))
    yield from play(batches)


def _results(dealer: Dealer, tally: Tally) -> Comparison:
    seconds_per_move = [
        _time_alone(bot, dealer.rules) if is_stateless(bot) else seconds / (answers or 1)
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


def _blame(failure: Failure, name: str, results: Comparison | None) -> ComparisonFailed:
    message = f"{name} {failure.problem}, in this position: {json.dumps(failure.position)}"
    error = ComparisonFailed(message, results, name, failure.position)
    if failure.trace:
        error.add_note(failure.trace)
    return error
