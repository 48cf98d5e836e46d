"""Once the server is ready, nothing that it does on the event loop waits for the compiler."""

import subprocess
import sys

# In a new process, which has loaded no compiled code. Loading takes the compiler's lock as well.
SCRIPT = """
import asyncio, threading, httpx
from domino_env import Game, load_bot
from domino_env._compiler.jit import _Dispatcher
from domino_env.rules.rules import Rules, preset_tables
from domino_env.server import roster
from domino_env.server.app import make_app

bots = {name: load_bot(name, 0) for name in ("expert", "casual", "heuristic")}
roster.warm_up(bots.values())
compile, is_asking = _Dispatcher.compile, False

def noting(self, signature):
    if is_asking and threading.current_thread() is threading.main_thread():
        print(self.py_func.__name__, "compiled for", name)
    return compile(self, signature)

_Dispatcher.compile, roster._QUICK_SECONDS = noting, 1e9
app = make_app(bots, seed=0)

async def play(rules):
    global is_asking
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    game, views = Game(rules, 0), []
    while not game.results:
        views.append(game.view(game.turn))
        game.play(game.legal_moves()[0])
    positions = [view.to_dict() for view in views[::2]] + [views[-1].snapshot()]
    is_asking = True
    for position in positions:
        for bot in bots:
            assert (await client.post(f"/api/move?bot={bot}", json=position)).status_code == 200
        wrong = position | {"hand": position["hand"][1:]}
        assert (await client.post("/api/move", json=wrong)).status_code == 400
    is_asking = False

for name in Rules.presets():
    asyncio.run(play(preset_tables(name)[max(preset_tables(name))]))
for name in ("draw", "all-fives", "cross"):
    asyncio.run(play(Rules.preset(name, max_pip=9, hand_size=5).replace(players=6)))
"""


def test_no_game_needs_the_compiler_on_the_event_loop():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
