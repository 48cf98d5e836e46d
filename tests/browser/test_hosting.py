"""The table as a static site, and as `serve` shows it."""

from helpers import DATA
from table_page import can_play

from domino_env import Game, load_bot
from domino_env.export import export_site

COUNT_KEPT = """const done = arguments[0];
caches.keys().then(async ([name]) => {
  const kept = name ? await (await caches.open(name)).keys() : [];
  const networks = kept.filter(({ url }) => url.endsWith(".bin"));
  done(navigator.serviceWorker.controller ? networks.length : 0);
});"""


def play_a_move(page, preset, players, level):
    before = page.place()
    page.fill(preset, players, level)
    page.one("#start").click()
    page.until(lambda: page.place() != before)
    while page.settled() == "you" and len(set(page.game().view(0).movers)) < players:
        page.move()


def test_a_site_fetches_under_two_megabytes_and_then_works_offline(visit, host, site_folder):
    with host(site_folder) as server:
        page = visit(f"{server.address}/games/table/")
        page.until(lambda: page.browser.execute_async_script(COUNT_KEPT))
        page.fill("dominican", 4, "expert")  # which needs another network than the form began on
        page.one("#start").click()
        page.settled()
        assert 1e6 < server.sent < 2e6
        page.move()
        networks = len(list(site_folder.rglob("*.bin")))
        page.until(lambda: page.browser.execute_async_script(COUNT_KEPT) == networks)
    page.reload()
    page.settled()
    page.one("#new").click()
    play_a_move(page, "chicken-foot", 3, "expert")
    assert not page.texts("#problems span")


def test_a_published_bot_plays_its_own_game_as_in_python(visit, host, tmp_path):
    run = DATA / "formats" / "run-1-matches"
    export_site(run, tmp_path, name="mine")
    with host(tmp_path) as server:
        page = visit(f"{server.address}/")
        assert page.read("#preset, #level", "element.value") == ["dominican", "mine"]
        page.fill("dominican", 4, "mine", hand_size=5)
        page.one("#start").click()
        assert "mine was not made for these rules" in page.until(lambda: page.one("#refusal").text)
        page.one("#restore").click()
        play_a_move(page, "dominican", 4, "mine")
        record, bot = page.kept()["record"], load_bot(run)
    game = Game(record["rules"], deals=[record["rounds"][0]["deal"]])
    for move in record["rounds"][0]["moves"]:
        assert game.turn == 0 or str(bot.choose(game.view(game.turn))) == move
        game.play(move)


def test_a_python_bot_answers_through_the_server_and_a_seed_deals_as_in_python(visit, served):
    page = visit(served)
    play_a_move(page, "block", 2, "mine")
    (played,), game = page.kept()["record"]["rounds"], Game("block", 1)
    for move in played["moves"]:
        assert game.turn == 0 or str(game.legal_moves()[-1]) == move
        game.play(move)

    page.expected = "400"
    page.one("#new").click()
    page.fill("block", 2, "mine", layout="spinner")
    page.one("#start").click()
    assert "mine was not made for these rules" in page.until(lambda: page.one("#refusal").text)


def test_a_bots_failure_is_shown_until_it_has_moved(visit, served):
    page = visit(served)
    page.expected = "500"
    page.skip_to(can_play, "block", bot="flaky", hand_size=14)
    page.move()
    assert page.settled() == "bot"
    assert "flaky cannot move: the bot raised RuntimeError" in page.texts("#problems")[0]
    page.one("#retry").click()
    assert page.settled() == "you"
    assert not page.texts("#problems span")


def test_the_api_page_drops_an_answer_when_its_request_changes(visit, served):
    page = visit(served)
    page.browser.get(f"{served}docs")
    page.until(lambda: page.all("button"))[0].click()
    assert '"move": "6-4"' in page.until(lambda: page.one("pre").text)
    page.one("textarea").send_keys(" ")
    assert not page.one("pre").text
