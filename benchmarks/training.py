"""What a short run of self-play reaches, as Markdown: python benchmarks/training.py"""

import json
import tempfile
import time
from pathlib import Path
from unittest import mock

from tables import game, head, points, row

from domino_env.learn import TrainingConfig, TrainingGame, train

SECONDS, ROUNDS = 20, 20_000

if __name__ == "__main__":
    head("game, players", "millions of decisions", "net points a round")
    for name in ("draw", "cross", "mexican-train"):
        config = TrainingConfig(games=(TrainingGame(name),), workers=1, evaluate_rounds=0)
        with tempfile.TemporaryDirectory() as out:
            # The trainer reads this clock, so other work on the machine takes nothing from it.
            with mock.patch("time.monotonic", time.process_time):
                bot = train(config.replace(minutes=SECONDS / 60), out, progress=False)
            last = json.loads(Path(out, "updates.jsonl").read_text().splitlines()[-1])
            row(game(name), f"{last['decisions'] / 1e6:.1f}", points(bot, "greedy", name, ROUNDS))
