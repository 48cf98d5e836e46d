import asyncio
import json
import socket
import threading

import httpx
import jsonschema
import pytest
from helpers import DATA, TABLES, run

from domino_env import DominoError, Game, InvalidBot, PlayerView, __version__, load_bot
from domino_env.bots import analyse
from domino_env.cli.front_ends import name_bots
from domino_env.play.advice import MAX_REQUEST_BYTES
from domino_env.server import roster
from domino_env.server.app import make_app
from domino_env.server.schema import position_schema

pytestmark = pytest.mark.anyio
POSITION = position_schema()["examples"][0]


@pytest.fixture
def anyio_backend():
    return "asyncio"


class LinesOnly:
    def choose(self, view):
        return view.legal_moves()[0]

    def check_fit(self, rules):
        if rules.layout != "line":
            raise InvalidBot("it plays only lines")


def client_of(bots, **options):
    app = make_app(bots, **options)
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.fixture(scope="module")
def client():
    return client_of({name: load_bot(name, 0) for name in ("expert", "greedy")})


async def test_a_move_is_the_bots_own(client):
    view, expert = Game("block", seed=0).view(0), load_bot("expert")
    reply = (await client.post("/api/move?bot=expert", json=view.to_dict())).json()
    chances = {str(move): chance for move, chance in expert.probabilities(view).items()}
    assert reply == {"move": str(expert.choose(view)), "probabilities": pytest.approx(chances)}


async def catalogue_of(client):
    script = (await client.get("/catalogue.js")).text
    return json.loads(script.partition(" = ")[2].rstrip(";\n"))


async def test_the_table_first_offers_the_game_of_the_first_bot(client):
    trained = client_of({"mine": load_bot(DATA / "formats" / "run-1-matches")})
    offered = [(await catalogue_of(each))["games"][0]["preset"] for each in (client, trained)]
    assert offered == ["draw", "dominican"]


async def test_the_page_runs_built_in_bots_itself_and_asks_the_server_for_a_users():
    bots = {"mine": LinesOnly(), "expert": load_bot(DATA / "formats" / "run-1-matches")}
    bots |= {"gentle": load_bot("expert:temperature=2"), "greedy": load_bot("greedy")}
    catalogue = await catalogue_of(client_of(bots))
    assert (catalogue["served"], catalogue["opponent"]) == (["mine", "expert"], "mine")
    presets = catalogue["presets"]
    assert [(name, int(size)) for name in presets for size in presets[name]["tables"]] == TABLES
    assert ["mine" in presets[name]["tables"]["2"]["bots"] for name in ("draw", "cross")] == [1, 0]


async def test_a_page_is_sent_again_only_if_it_has_changed(client):
    tag = (await client.get("/main.js")).headers["etag"]
    asked = [await client.get(path, headers={"If-None-Match": tag}) for path in ("/main.js", "/")]
    assert [reply.status_code for reply in asked] == [304, 200]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/", "text/html"),
        ("/main.js", "text/javascript"),
        ("/docs/docs.css", "text/css"),
        ("/icon.svg", "image/svg+xml"),
    ],
)
async def test_pages_have_their_types(client, path, kind):
    assert (await client.get(path)).headers["content-type"].startswith(kind)


@pytest.mark.parametrize("path", ["/api/games/old", "/nothing.js", "/bot/", "/offline.js"])
async def test_an_unknown_page_is_refused_in_json(client, path):
    response = await client.get(path)
    assert (response.status_code, "/docs/" in response.json()["error"]) == (404, True)
    assert response.json()["code"] == "no_such_route"


async def test_an_analysis_is_that_of_python(client):
    verdicts = analyse(PlayerView.from_dict(POSITION), 0)
    reply = (await client.post("/api/analyse", json=POSITION)).json()
    assert (reply["unit"], reply["best"]) == ("win_chance", str(next(iter(verdicts))))
    assert reply["moves"] == {
        str(move): {"value": each.value, "cost": each.cost, "cost_ci": list(each.cost_ci)}
        for move, each in verdicts.items()
    }
    for wrong in ({"hand": []}, {"moves": [], "hand": ["6-6"] * 7}, {"over": True}):
        assert (await client.post("/api/analyse", json=POSITION | wrong)).status_code == 400
    assert (await client.get("/api/analyse")).status_code == 405


async def test_the_server_says_that_it_is_ready(client):
    assert (await client.get("/api/health")).json() == {"ready": True, "version": __version__}


async def test_the_api_describes_itself(client):
    assert "POST a position" in (await client.get("/api/move")).json()["error"]
    assert (await client.get("/api/bots")).json() == ["expert", "greedy"]
    assert (await client.get("/api/position.schema.json")).json() == position_schema()
    body = (await client.get("/openapi.json")).json()["paths"]["/api/move"]["post"]["requestBody"]
    assert (
        body["content"]["application/json"]["schema"]["required"] == position_schema()["required"]
    )


async def test_each_described_route_answers_as_described(client):
    described = (await client.get("/openapi.json")).json()
    for path, methods in described["paths"].items():
        ((method, route),) = methods.items()
        other = await client.request("GET" if method == "post" else "POST", path)
        assert (other.status_code, other.json()["code"]) == (405, "wrong_method")
        assert method.upper() in other.headers["allow"]
        bodies = {"200": POSITION, "400": {}} if method == "post" else {"200": None}
        for status, body in bodies.items():
            response = await client.request(method, path, json=body)
            schema = route["responses"][status]["content"]["application/json"]["schema"]
            assert str(response.status_code) == status
            jsonschema.validate(response.json(), schema | {"components": described["components"]})


async def test_the_example_offers_a_choice(client):
    assert len((await client.post("/api/move", json=POSITION)).json()["probabilities"]) == 3


@pytest.mark.parametrize(
    ("query", "change", "status", "code", "cause"),
    [
        ("bot=random", {}, 404, "no_such_bot", "choose from expert, greedy"),
        ("bot=checkpoints/expert.safetensors", {}, 404, "no_such_bot", "start-up"),
        ("bot=chatty:Bot", {}, 404, "no_such_bot", "start-up"),
        ("bot=expert:temperature=1", {}, 404, "no_such_bot", "start-up"),
        ("bot=expert&rollouts=9", {}, 400, "unreadable", "unknown field 'rollouts'"),
        ("", {"rules": "configs/rules/draw.toml"}, 400, "unreadable", "unknown preset"),
        ("", {"moves": []}, 400, "not_on_turn", "seat 0's turn"),
        ("", {"hand": ["6-4"] * 7}, 400, "unreadable", "appears twice"),
        ("", {"moves": ["draw"] * 40_000}, 413, "too_large", "256 KB"),
    ],
)
async def test_refusals(client, query, change, status, code, cause):
    response = await client.post(f"/api/move?{query}", json=POSITION | change)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert cause in response.json()["error"]


async def test_a_bot_of_another_game_says_so_as_in_javascript():
    client, game = client_of({"mine": LinesOnly()}), Game("cross", 0)
    response = await client.post("/api/move", json=game.view(game.turn).to_dict())
    assert (response.status_code, response.json()["code"]) == (400, "other_game")


async def test_a_body_of_unstated_length_is_cut_off_at_the_limit(client):
    chunks = iter([b" " * MAX_REQUEST_BYTES] * 5)

    async def body():
        for chunk in chunks:
            yield chunk

    assert (await client.post("/api/move", content=body())).status_code == 413
    assert len(list(chunks)) == 3


async def test_other_sites_need_leave():
    client = client_of({"greedy": load_bot("greedy")}, origins=["http://localhost:3000"])

    async def status(**headers):
        return (await client.post("/api/move", json=POSITION, headers=headers)).status_code

    assert await status(origin="http://localhost") == 200
    assert await status(origin="http://localhost:4000") == 403
    assert await status(host="dominoes.invalid") == 403
    headers = {"origin": "http://localhost:3000", "access-control-request-method": "POST"}
    headers["access-control-request-headers"] = "content-type"
    assert (await client.options("/api/move", headers=headers)).status_code == 200
    assert await status(origin="http://localhost:3000") == 200


async def test_a_busy_bot_refuses_at_once_and_holds_up_no_other(monkeypatch):
    go_on = threading.Event()

    class Slow:
        def choose(self, view):
            go_on.wait(60)
            return view.legal_moves()[0]

    monkeypatch.setattr(roster, "MAX_WAITING", 3)
    client = client_of({"slow": Slow(), "greedy": load_bot("greedy")})
    asked = [asyncio.create_task(client.post("/api/move", json=POSITION)) for _ in range(6)]
    await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
    other = await client.post("/api/move?bot=greedy", json=POSITION)
    go_on.set()
    assert other.status_code == 200
    assert sorted(r.status_code for r in await asyncio.gather(*asked)) == [200] * 3 + [503] * 3


async def test_a_failing_bot_is_reported():
    class Broken:
        def choose(self, view):
            raise KeyError("oops")

    response = await client_of({"broken": Broken()}).post("/api/move", json=POSITION)
    assert response.status_code == 500
    assert response.json() == {"error": "the bot raised KeyError: 'oops'", "code": "bot_failed"}


def test_bots_are_named_without_their_paths():
    specs = ["runs/a b/", "runs/c/bot.safetensors", "x/d.safetensors:temperature=1", "e:Bot"]
    named = name_bots([*specs, "search:rollouts=9", "deep=search:rollouts=99"])
    assert list(named) == ["a b", "c", "d", "e", "search", "deep"]
    assert named["deep"] == "search:rollouts=99"
    with pytest.raises(DominoError, match="two bots are called"):
        name_bots(["greedy", "greedy"])


def test_a_port_in_use_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = run(capsys, "serve", "--port", taken.getsockname()[1])
    assert status == 2
    assert "another --port" in err
