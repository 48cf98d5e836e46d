"""Seat a chat model from any OpenAI-compatible server, and compare it with a bot. Copy it.

python training/compare_chat_model.py http://127.0.0.1:8000/v1 MODEL --rounds 100

If the server wants a key, put it in CHAT_API_KEY. A reply that names no legal move is counted, and
a random move is played for it.
"""

import argparse
import json
import os
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from domino_env import DominoError, IllegalMove, Move, PlayerView
from domino_env.arena import compare
from domino_env.render import to_prompt

SECONDS_TO_WAIT = 300


class ChatModel:
    """Each request holds one position, so nothing passes between seats or games."""

    def __init__(self, address: str, model: str, at_once: int = 8, tokens: int = 512) -> None:
        self.name, self.at_once, self.tokens = model, at_once, tokens
        self.url = f"{address.rstrip('/')}/chat/completions"

    def choose_many(self, views: list[PlayerView]) -> list[Move | None]:
        with ThreadPoolExecutor(self.at_once) as pool:
            return list(pool.map(self.move_for, views))

    def move_for(self, view: PlayerView) -> Move | None:
        try:
            return view.read_move(self.reply_to(to_prompt(view)))
        except IllegalMove:
            return None  # raising would make the arena ask about all the other views again

    def reply_to(self, prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        body = {"model": self.name, "messages": messages, "max_tokens": self.tokens}
        request = urllib.request.Request(
            self.url, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        if key := os.environ.get("CHAT_API_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        with urllib.request.urlopen(request, timeout=SECONDS_TO_WAIT) as response:
            return json.load(response)["choices"][0]["message"]["content"] or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the server's, up to and with its /v1")
    parser.add_argument("model", help="as the server names it")
    parser.add_argument("--rules", default="draw", help="a preset or a rules file")
    parser.add_argument("--against", default="random", help="a bot")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--at-once", type=int, default=8, help="requests that may overlap")
    parser.add_argument("--tokens", type=int, default=512, help="the longest reply")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    model: Any = ChatModel(options.address, options.model, options.at_once, options.tokens)
    games = {"rounds": options.rounds, "seed": options.seed, "workers": 1}
    try:
        print(compare([model, options.against], options.rules, illegal="replace", **games))
    except DominoError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
