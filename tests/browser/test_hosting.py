"""The table as a static site, and as `serve` shows it."""

import threading

from helpers import DATA
from table_page import SMALL_SCREENS, can_play

from domino_env import Game, load_bot
from domino_env.export import export_site

# The folder of the version that would be shown offline, and all the files that are kept.
KEPT = """const done = arguments[0];
caches.keys().then(async ([name]) => {
  const page = navigator.serviceWorker.controller && (await caches.match("kept-page"));
  const kept = page ? await (await caches.open(name)).keys() : [];
  done([page && (await page.text()).match(/table-\\w{16}/)[0], kept.map(({ url }) => url)]);
});"""


def wait_until_kept(page, folder, networks=None):
    """Until the browser has the export in `folder`, with all its networks or so many of them."""
    (version,) = (path.name for path in folder.glob("table-*"))

    def is_kept():
        kept, files = page.browser.execute_async_script(KEPT)
        wanted = networks or len(list(folder.rglob("*.bin")))
        return kept == version and sum(name.endswith(".bin") for name in files) == wanted

    page.until(is_kept)


def offered(page):
    """After a reload: the opponent that the form shows, and the site's own bots."""
    page.reload()
    page.until(lambda: page.all("#level option"))
    script = """const own = level.querySelectorAll("[label^=Your] option");
                return [level.value, [...own].map((it) => it.value)]"""
    return tuple(page.run(script))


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
        wait_until_kept(page, folder := site_folder / "games" / "table", networks=1)
        page.fill("dominican", 4, "expert")  # which needs another network than the form began on
        page.one("#start").click()
        page.settled()
        assert 1e6 < server.sent < 2e6
        page.move()
        wait_until_kept(page, folder)
    page.reload()
    page.settled()
    page.one("#new").click()
    play_a_move(page, "chicken-foot", 3, "expert")
    assert not page.texts("#problems span")


def test_a_new_export_is_shown_whole_at_once_and_a_lost_bot_is_replaced(visit, host, tmp_path):
    export_site("casual", tmp_path, ["block", "draw"], name="old")
    with host(tmp_path, max_age=3600) as server:
        page = visit(f"{server.address}/")
        page.select("preset", "draw")  # which stores the form, but chooses no opponent
        page.skip_to(can_play, "block", bot="old")
        page.move()
        page.settled()
        wait_until_kept(page, tmp_path)
        hand = page.labels("#yours .tile")

        export_site("casual", tmp_path, ["block", "draw", "cuban"], name="new")
        server.trouble = lambda request: request.path.endswith("weights.js") and refuse(request)
        assert offered(page) == ("old", ["old"])  # the upload is not finished
        server.trouble = lambda _: False
        assert offered(page) == ("new", ["new"])
        wait_until_kept(page, tmp_path)
        kept, _ = page.browser.execute_async_script(KEPT)
        page.until(lambda: is_only(page, kept))

    assert offered(page) == ("new", ["new"])
    assert (page.settled(), page.labels("#yours .tile")) == ("you", hand)
    page.move()
    replace_the_lost_bot(page, "old", "new")


def refuse(request):
    request.send_error(503)
    return True


def is_only(page, version):
    files = page.browser.execute_async_script(KEPT)[1]
    return all(version in name for name in files if "/table-" in name)


def replace_the_lost_bot(page, lost, other):
    assert page.settled() == "bot"
    assert f"{lost} cannot move: it is no longer offered here" in page.texts("#problems")[0]
    page.check_layout()
    page.select("substitute", other)
    assert (page.settled(), page.kept()["seats"]) == ("you", [None, other])
    assert (page.texts("#others .name"), page.texts("#problems span")) == ([other], [])


def test_the_copy_is_shown_when_the_host_refuses_or_hangs(visit, host, site_folder):
    is_over = threading.Event()

    def redirect_the_page(request):
        if request.path.endswith("index.html"):
            request.send_response(308)
            request.send_header("Location", "./")
            request.end_headers()
            return True
        return False

    with host(site_folder) as server:
        server.trouble = redirect_the_page
        page = visit(f"{server.address}/games/table/")
        wait_until_kept(page, site_folder / "games" / "table", networks=1)
        try:
            for server.trouble in (redirect_the_page, refuse, lambda _: is_over.wait(60)):
                assert offered(page) == ("expert", [])
            play_a_move(page, "draw", 2, "expert")
        finally:
            is_over.set()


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


def test_a_bot_that_the_server_has_lost_is_replaced(visit, served):
    page = visit(served, SMALL_SCREENS[1])
    page.expected = "404"
    page.browser.execute_async_script(  # as if the page were from before the server's restart
        """import("./catalogue.js").then(({ catalogue: { bots, served } }) =>
             arguments[0](bots.push("lost"), served.push("lost")))"""
    )
    page.skip_to(can_play, "block", bot="lost")
    page.move()
    replace_the_lost_bot(page, "lost", "mine")


def test_the_api_page_drops_an_answer_when_its_request_changes(visit, served):
    page = visit(served)
    page.browser.get(f"{served}docs")
    page.until(lambda: page.all("button"))[0].click()
    assert page.until(lambda: page.one("pre").text).count('"6-') == 1 + 3  # of three legal moves
    page.one("textarea").send_keys(" ")
    assert not page.one("pre").text
