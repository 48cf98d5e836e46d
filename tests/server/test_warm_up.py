"""Once the server is ready, nothing that it does on the event loop waits for the compiler."""

import subprocess
import sys

# In a new process, which has loaded no compiled code. Loading takes the compiler's lock as well.
SCRIPT = """
import asyncio, threading, httpx
from domino_env import load_bot
from domino_env._compiler.jit import _Dispatcher
from domino_env.rules.rules import Rules, preset_tables
from domino_env.server import roster
from domino_env.server.app import make_app
from domino_env.server.warm_up import warm_up

bots = {name: load_bot(name, 0) for name in ("expert", "casual", "heuristic")}
warm_up(bots.values())
compile = _Dispatcher.compile

def noting(self, signature):
    if threading.current_thread() is threading.main_thread():
        print(self.py_func.__name__, "compiled for", name)
    return compile(self, signature)

_Dispatcher.compile, roster._QUICK_SECONDS = noting, 1e9
app = make_app(bots, max_games=1000, seed=0)

async def play(rules):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    seats = [None, *(list(bots) * 3)[: rules.players - 1]]
    game = (await client.post("/api/games", json={"rules": rules.to_dict(), "seats": seats})).json()
    at = f"/api/games/{game['id']}"
    await client.post(f"{at}/play", json={"move": "0-0"})
    game = (await client.get(at)).json()
    while game["waits_for"] in ("you", "bot"):
        if game["waits_for"] == "you":
            for bot in bots:
                assert (await client.get(f"{at}/hint?bot={bot}")).status_code == 200
            game = (await client.post(f"{at}/play", json={"move": game["legal"][0]["move"]})).json()
        else:
            game = (await client.post(f"{at}/bot")).json()
    await client.post(f"{at}/deal")
    match = (await client.get(f"{at}/review")).json()["match"]
    for decision in (await client.post("/api/review/decisions?round=1&seat=0", json=match)).json():
        position = decision["position"]
        assert (await client.post("/api/move", json=position)).status_code == 200
        wrong = position | {"hand": position["hand"][1:]}
        assert (await client.post("/api/move", json=wrong)).status_code == 400

for name in Rules.presets():
    asyncio.run(play(preset_tables(name)[max(preset_tables(name))]))
for name in ("draw", "all-fives", "cross"):
    asyncio.run(play(Rules.preset(name, max_pip=9, hand_size=5).replace(players=6)))
"""


def test_no_game_needs_the_compiler_on_the_event_loop():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
