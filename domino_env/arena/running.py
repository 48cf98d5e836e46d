"""Playing the tables of a comparison, until its deals run out or something stops it."""

import json
import secrets
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from domino_env._util.console import progress_bar
from domino_env._util.files import PathLike
from domino_env._util.validation import whole
from domino_env.arena.playing import Batch, Dealer, Failure
from domino_env.arena.records import RecordFolder, record_folder
from domino_env.arena.results import Comparison, ComparisonFailed, CrossPlay, Interrupted
from domino_env.arena.spreading import Outcome, Play, spread
from domino_env.arena.tally import Tally
from domino_env.arena.workers import usable_cores
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.matches import match_length
from domino_env.bots.mixtures import members_of
from domino_env.bots.protocol import check_fit, plays_in_batches
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules

MAX_WORKERS = 256
_LONGEST_USUAL_MATCH = 100  # rounds

Results = TypeVar("Results", Comparison, CrossPlay)


class Options(NamedTuple):
    """How to play, as the caller of `compare` or `crossplay` gave it."""

    seed: int | None
    records: PathLike | None
    max_records: int
    workers: int | None
    progress: bool


def play_tables(
    names: Sequence[str],
    specs: Sequence[BotSpec],
    tally: Tally,
    games: int,
    options: Options,
    read: Callable[[Dealer], Results],
) -> Results:
    """Play so many `games` at each table of `tally`, and `read` the results, even of a part."""
    seed, records, max_records, workers, progress = options
    rules, tables = tally.rules, tally.tables
    seed = secrets.randbits(32) if seed is None else whole(seed, "seed")
    workers = usable_cores() if workers is None else whole(workers, "workers", 1, MAX_WORKERS)
    most = 0 if records is None else whole(max_records, "max_records", 1)
    # A bot that meets or partners itself may play copies, which are not saved.
    repeats = len(set(names)) < len(names) or any(
        len({rotation.tobytes() for rotation in table}) < len(table) for table in tables
    )
    recorded = most * (rules.players if repeats else 1)

    def make_dealer() -> Dealer:
        loaded = [load_bot(spec, seed) for spec in specs]
        for bot in loaded:
            check_fit(bot, rules)
        return Dealer(rules, specs, loaded, tables, seed, recorded)

    def so_far(dealer: Dealer) -> Results | None:
        return read(dealer) if tally.deals else None

    with ExitStack() as stack:
        dealer, play = stack.enter_context(spread(make_dealer, specs, workers))
        folder = None
        if records is not None:
            folder = stack.enter_context(record_folder(records, names, most))
        try:
            with threadpool_limits(1):
                failure = _run(dealer, play, tally, -(-games // len(tables[0])), folder, progress)
        except DominoError as error:
            raise ComparisonFailed(str(error), so_far(dealer)) from None
        except KeyboardInterrupt:
            raise Interrupted(so_far(dealer)) from None
    if failure:
        raise _blame(failure, names[failure.bot], so_far(dealer))
    return read(dealer)


def times_too_long(rules: Rules) -> int:
    """By how much to divide a usual number of matches, so that very long ones take no longer."""
    return -(-match_length(rules) // _LONGEST_USUAL_MATCH)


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
    batches = (Batch(each, tuple(sorted(playing))) for each in _split(deals, dealer))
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


def _split(deals: int, dealer: Dealer) -> Iterator[range]:
    """Batches grow with the run, so that slow bots report early and fast ones waste no time."""
    sizes = (256, 2048) if all(map(plays_in_batches, members_of(*dealer.bots))) else (1, 256)
    # Ctrl-C waits for the batches that threads are playing.
    fewest, most = (max(size // times_too_long(dealer.rules), 1) for size in sizes)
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


def _blame(failure: Failure, name: str, results: Comparison | CrossPlay | None) -> ComparisonFailed:
    message = f"{name} {failure.problem}, in this position: {json.dumps(failure.position)}"
    error = ComparisonFailed(message, results, name, failure.position)
    if failure.trace:
        error.add_note(failure.trace)
    return error
