"""The table, used in a real browser as a person would use it."""

import json
import subprocess
import sys

import httpx
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from domino_env import Game

DESKTOP, PHONE = (1280, 800), (390, 844)


@pytest.fixture(scope="module")
def address():
    bots = ["--only", "--bot", "greedy", "--bot", "mine=random", "--bot", "expert"]
    command = [sys.executable, "-m", "domino_env", "serve", "--port", "0", "--seed", "1", *bots]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def until(self, condition):
        return WebDriverWait(self.browser, 60, 0.01).until(lambda _: condition())

    def settled(self):
        """Wait until the person has something to do, and say what the game waits for."""
        script = """const table = document.querySelector("main[aria-busy=false]");
                    return !document.querySelector("dialog[open]") && table?.dataset.waitsFor"""
        return self.until(lambda: self.browser.execute_script(script))

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def fill(self, preset, seats=(), **house_rules):
        self.until(lambda: self.all("dialog[open]"))
        choices = {"preset": preset, "size": str(len(seats) or 2), "pace": "0", "adviser": "expert"}
        choices |= {f"seat-{seat}": name for seat, name in enumerate(seats)}
        for name, value in choices.items():
            Select(self.one(f"#{name}")).select_by_value(value)
        if house_rules:
            self.one("summary").click()
        for name, value in house_rules.items():
            self.one(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, str(value))
        self.one("#start").click()

    def move(self):
        """Click a tile and then an end, or else draw or pass."""
        if tiles := self.all("#yours button:enabled"):
            tiles[0].click()
            self.all(".target")[-1].click()
        else:
            self.one("#actions .primary:not([hidden])").click()

    def play_round(self):
        while self.settled() == "you":
            self.move()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def labels(self, selector):
        return [element.get_attribute("aria-label") for element in self.all(selector)]

    def record(self):
        return httpx.get(self.one("#download").get_attribute("href"), trust_env=False).json()


@pytest.fixture
def page(browser, address):
    page = Page(browser, address)
    page.resize(DESKTOP)
    browser.get("about:blank")
    browser.get_log("browser")
    browser.get(address)
    yield page
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


@pytest.mark.parametrize(("preset", "size"), [("draw", DESKTOP), ("cross", PHONE)])
def test_a_whole_round_by_clicking(page, preset, size):
    page.resize(size)
    page.fill(preset, ["", "mine"], target=1000)
    page.settled()
    assert page.all("#others .back")
    assert not page.one("#download").is_displayed()
    page.play_round()

    record = page.record()
    game = Game.from_record(record)
    (result,) = game.results
    plays = [move for move in record["rounds"][0]["moves"] if "-" in move]
    assert len(page.all("#camera .face")) == len(plays)
    assert page.labels("#others .tile") == list(map(str, result.hands[1]))
    assert [int(score.text) for score in page.all(".score")] == game.scores[::-1]
    page.one("#deal").click()
    page.settled()
    assert page.one("#facts").text.startswith("Round 2")


def test_a_whole_round_by_keyboard(page):
    page.fill("all-fives", target=0)
    assert page.settled() == "you"
    hand = page.labels("#yours button")
    page.press("h")
    page.until(lambda: len(page.all(".chance")) == len(hand))
    page.press(Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.labels("[aria-pressed=true]") == [hand[1]]
    page.press(Keys.ESCAPE)
    assert not page.all(".target")
    while page.settled() == "you":
        if page.all("#yours button:enabled"):
            page.press(Keys.ENTER, Keys.ARROW_RIGHT, Keys.ENTER)
        else:
            page.press("d" if page.one("#draw").is_displayed() else "p")
    assert page.record()["rounds"][0]["moves"][0] == hand[1]


def test_a_reload_loses_nothing(page):
    page.fill("block")
    page.settled()
    page.move()
    page.settled()
    before = page.one("#camera").get_attribute("childElementCount"), page.labels("#yours button")
    page.browser.refresh()
    page.settled()
    after = page.one("#camera").get_attribute("childElementCount"), page.labels("#yours button")
    assert after == before
    assert len(after[1]) == 6


def test_a_game_that_is_gone_leads_to_the_form(page):
    page.browser.get("about:blank")  # a new fragment alone would not load the page again
    page.browser.get(f"{page.address}#gone")
    page.until(lambda: page.all("dialog[open]"))
    assert "no such game" in page.one("#problem").text


def test_impossible_house_rules_are_explained(page):
    page.fill("draw", hand_size=20)
    assert "lower hand_size" in page.until(lambda: page.one("#refusal").text)


def test_watching_a_crowded_table_that_fits_both_screens(page):
    page.fill("cross-branching", ["greedy"] * 4, hand_size=13, target=0)
    assert page.settled() == "nobody"
    assert len(page.all("#camera .face")) > 35
    fits = """const felt = document.getElementById("felt").getBoundingClientRect();
              const tiles = document.getElementById("camera").getBoundingClientRect();
              const { scrollWidth, scrollHeight } = document.documentElement;
              return tiles.left > felt.left && tiles.right < felt.right && tiles.top > felt.top
                && tiles.bottom < felt.bottom && scrollWidth <= innerWidth
                && scrollHeight <= innerHeight"""
    for size in (PHONE, DESKTOP):
        page.resize(size)
        page.until(lambda: page.browser.execute_script(fits))


def test_stepping_through_a_saved_record(page, tmp_path):
    game = Game("block", seed=3)
    for _ in range(3):
        game.play(game.legal_moves()[0])
    (tmp_path / "bad.json").write_text("{}")
    (tmp_path / "good.json").write_text(json.dumps(game.record()), encoding="utf-16")
    page.until(lambda: page.all("dialog[open]"))
    page.one("#cancel").click()
    page.one("#file").send_keys(str(tmp_path / "bad.json"))
    assert "bad.json: the field 'rules'" in page.until(lambda: page.one("#problem").text)

    page.one("#file").send_keys(str(tmp_path / "good.json"))
    page.until(lambda: page.one("#on").is_displayed())
    page.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_LEFT)
    page.until(lambda: page.all("main[aria-busy=false] .chance"))
    assert len(page.all("#camera .face")) == 1
    assert len(page.all(".chance")) == 7
    assert game.record()["rounds"][0]["moves"][0] in page.one(".chance:has(i)").text


def test_the_api_page_sends_its_example(page):
    page.browser.get(f"{page.address}docs")
    page.until(lambda: page.all("button"))[0].click()
    assert '"move": "6-4"' in page.until(lambda: page.one("pre").text)
