import pytest
from selenium.webdriver.support.wait import WebDriverWait

from domino_env import Rules
from domino_env.export import export_js

GUARDED = """<!DOCTYPE html><link rel="icon" href="data:,">
<meta http-equiv="Content-Security-Policy" content="script-src 'self' {}">
<script type="module" src="guarded.mjs"></script>"""
SCRIPT = """import { Game, choose } from "./bot.mjs";
try {
  const game = new Game({ target: 0 }, { seed: 1 });
  while (!game.over) game.play(choose(game.position(game.turn)));
  document.title = "played";
} catch (error) {
  document.title = error.message;
}"""


@pytest.fixture(scope="module")
def site(host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    export_js("expert", folder, Rules(target=1))
    (folder / "guarded.mjs").write_text(SCRIPT)
    (folder / "strict.html").write_text(GUARDED.format(""))
    (folder / "allowed.html").write_text(GUARDED.format("'wasm-unsafe-eval'"))
    with host(folder) as server:
        yield server.address


def test_the_example_is_a_whole_game_against_master_in_a_worker(browser, site):
    browser.console()
    browser.get(f"{site}/example.html")
    assert 'const BOT = "master"' in browser.page_source
    wait, status = WebDriverWait(browser, 60, 0.05), browser.find_element("id", "status")
    while (
        button := wait.until(lambda _: browser.find_element("tag name", "button"))
    ).text != "Play again":
        button.click()
    assert status.text.endswith("won the match.")
    assert "Seat 1: " in browser.find_element("id", "log").text
    assert browser.console() == []


@pytest.mark.parametrize(
    ("page", "title"),
    [("allowed", "played"), ("strict", "add 'wasm-unsafe-eval' to its script-src")],
)
def test_a_content_security_policy_must_allow_webassembly(browser, site, page, title):
    browser.get(f"{site}/{page}.html")
    assert title in WebDriverWait(browser, 60, 0.05).until(lambda _: browser.title)
    browser.console()
