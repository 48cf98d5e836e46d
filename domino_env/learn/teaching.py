"""`Teacher`: any bot, as the probabilities that a student learns."""

from collections import defaultdict

import numpy as np

from domino_env.batch.runner import MatchRunner, Rows
from domino_env.bots.mixtures import Mixture
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Bot, is_engine_bot, observer_of_bot, opinion, plays_in_batches
from domino_env.errors import InvalidConfig
from domino_env.networks.known import Known
from domino_env.networks.symmetric import Floats
from domino_env.rules.rules import Rules


class Teacher:
    """A bot without `probabilities` teaches the move that it makes.

    One that `is_slow` is asked about one position at a time.
    """

    def __init__(self, bot: Bot) -> None:
        if isinstance(bot, Mixture):
            raise InvalidConfig("the teacher must be one bot, and not a mixture: name a member")
        self.bot = bot
        is_ours = isinstance(bot, NetworkBot) or is_engine_bot(bot)
        self.is_slow = not is_ours and (hasattr(bot, "probabilities") or not plays_in_batches(bot))

    def probabilities(self, runner: MatchRunner, index: int, rows: Rows) -> Floats:
        """By row and action, for the seat to move. The teacher is the runner's bot `index`."""
        chances = np.zeros((len(rows), runner.action_count), np.float32)
        if isinstance(self.bot, NetworkBot):
            for rules, places in _by_rules(runner, rows).items():
                history = runner.logs, observer_of_bot(self.bot, rules).moves
                sizes = rules.max_pip, rules.action_count
                known = Known.in_rows(runner.matches, rows[places], *sizes, *history)
                chances[places, : rules.action_count] = self.bot.chances_known(rules, known)
        elif self.is_slow:
            for place, row in enumerate(rows.tolist()):
                view = runner.view(row, int(runner.waiting[row]))
                chosen, weighed = opinion(self.bot, view)
                for move, chance in (weighed if any(weighed.values()) else {chosen: 1}).items():
                    chances[place, view.action(move)] = chance
        elif len(rows):
            chances[np.arange(len(rows)), runner.suggest(index, rows)] = 1
        return np.asarray(chances / chances.sum(1, keepdims=True))


def _by_rules(runner: MatchRunner, rows: Rows) -> dict[Rules, list[int]]:
    places = defaultdict(list)
    for place, row in enumerate(rows.tolist()):
        places[runner.rules[row]].append(place)
    return places
