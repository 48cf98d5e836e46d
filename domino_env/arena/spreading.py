"""Which cores may play a comparison's bots.

A fork copies neither a bot's threads nor the far end of its pipes, so a user's bot is never forked.
Each worker makes its own from a `module:factory`, and one that exists already plays where it is.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from domino_env.arena.playing import Batch, Dealer, Failure, Games
from domino_env.arena.workers import Processes, can_fork, in_threads
from domino_env.bots.loading import BotSpec, factory_modules, parts_of
from domino_env.bots.mixtures import members_of
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import FromBatches, is_engine_bot, is_stateless

Outcome = dict[int, Games] | Failure
Play = Callable[[Iterator[Batch]], Iterator[Outcome]]


@contextmanager
def spread(
    make_dealer: Callable[[], Dealer], specs: Sequence[BotSpec], workers: int
) -> Iterator[tuple[Dealer, Play]]:
    """Yield this process's dealer, and a function that plays batches on up to `workers` cores."""
    modules = [module for spec in specs for module in factory_modules(spec)]
    alone = workers == 1 or not all(_is_ours(part) for spec in specs for part in parts_of(spec))
    if modules and not alone and can_fork() and _none_has_run(modules):
        with closing(Processes(lambda: make_dealer().play, workers)) as processes:
            processes.fork_all()
            yield make_dealer(), processes.map
        return
    dealer, alone = make_dealer(), alone or bool(modules)
    members = members_of(*dealer.bots)
    if not alone and can_fork() and not all(map(is_engine_bot, members)):
        with closing(Processes(lambda: dealer.play, workers)) as processes:
            yield dealer, processes.map
    elif not alone and all(map(is_stateless, members)):
        yield dealer, partial(in_threads, dealer.play, workers=workers)
    else:
        yield dealer, partial(map, dealer.play)


def _is_ours(spec: object) -> bool:
    """Whether `spec` is a name, or an object with none of a user's code inside."""
    if isinstance(spec, str | os.PathLike):
        return True
    parts = [spec, spec.network] if isinstance(spec, NetworkBot) else [spec]
    packaged = all(type(part).__module__.startswith("domino_env.") for part in parts)
    return packaged and not isinstance(spec, FromBatches)


def _none_has_run(modules: Sequence[str]) -> bool:
    """Whether they are yet to be imported. A thread could belong to a module that they share."""
    imported = any(module.partition(".")[0] in sys.modules for module in modules)
    return not imported and threading.active_count() == 1
