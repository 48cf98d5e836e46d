"""The table's page as a person uses it, and a way to skip ahead to a moment of a game."""

import itertools
import json
import os
import random
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.ui import Select

from domino_env import Game, Rules

IS_FIREFOX = os.environ.get("DOMINO_BROWSER") == "firefox"
LAPTOP, PHONE, SHORT_PHONE = (1280, 800), (390, 844), (390, 720)
# Small phones under the browser's own bars, and phones on their sides.
SMALL_SCREENS = [(375, 553), (320, 568), (375, 667), (360, 710), (568, 320), (844, 390)]
on_every_screen = pytest.mark.parametrize(
    "page", [LAPTOP, PHONE, SHORT_PHONE], ids=["laptop", "phone", "short phone"], indirect=True
)
on_a_short_phone = pytest.mark.parametrize("page", [SHORT_PHONE], ids=["phone"], indirect=True)


class Moment(NamedTuple):
    """A game, and its round on the table. The person is in seat 0, and is to move or to deal."""

    game: Game
    seed: int
    round: int

    @property
    def is_counted(self):
        return self.round < len(self.game.results)

    @property
    def legal(self):
        return [] if self.is_counted else list(map(str, self.game.legal_moves()))

    @property
    def layout(self):
        return self.game.layout(self.round)

    @property
    def latest(self):
        """The events of the last move."""
        events = [each for each in self.game.events(0) if each["round"] == self.round]
        moves = [at for at, each in enumerate(events) if each["type"] in ("play", "draw", "pass")]
        return events[moves[-1] :] if moves else []

    def scored(self, reason):
        return [each for each in self.latest if each.get("reason") == reason]


def moments(rules):
    """Those of one random match after another."""
    for seed in range(500):
        game, rng, shown = Game(rules, seed), random.Random(seed), 0
        while True:
            if shown < len(game.results):
                yield Moment(game, seed, shown)
                shown += 1
            if game.over:
                break
            if game.turn == 0:
                yield Moment(game, seed, shown)
            plays = [move for move in game.legal_moves() if move.tile]
            game.play(rng.choice(plays or game.legal_moves()))


def judged(page):
    page.until(lambda: page.all(".reviewing #lessons[aria-busy=false]"))


def overlap(first, second):
    across = min(first["right"], second["right"]) - max(first["left"], second["left"])
    return (
        min(across, min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])) > 0
    )


def holds(outer, inner):
    starts_inside = outer["left"] <= inner["left"] and outer["top"] <= inner["top"]
    return starts_inside and inner["right"] <= outer["right"] and inner["bottom"] <= outer["bottom"]


def can_play(moment):
    return any("-" in move for move in moment.legal)


# Back to the empty table. It leaves the match first, because bots may play on and store it again.
CLEAR = """const done = arguments[0];
const goTo = (hash) => new Promise((resolve) => {
  addEventListener("hashchange", resolve, { once: true });
  location.hash = hash;
});
goTo("match=none").then(() => (localStorage.clear(), goTo("table="))).then(() => {
  document.querySelectorAll("#problems button").forEach((dismiss) => dismiss.click());
  document.querySelectorAll(".points").forEach((points) => points.remove());
  document.body.dispatchEvent(new MouseEvent("click", { detail: 1, clientX: -99 }));
  reveal.ariaPressed = false;
  done((window.isCleared = true));
});"""


class Page:
    _names = itertools.count()

    def __init__(self, browser, address, is_shared=False):
        self.browser, self.address, self.is_shared = browser, address, is_shared
        self.expected = "\0"  # what a line of the console may say
        self._prefix = "" if (path := urlsplit(address).path) == "/" else path

    def clear(self):
        """Leave nothing for the next test. Only a new page forgets what the form was told."""
        if self.is_shared and not self.run(f"return localStorage['{self._prefix}draft']"):
            self.browser.execute_async_script(CLEAR)
        else:
            self.run("Storage.prototype.setItem = () => {}; localStorage.clear()")

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def read(self, selector, expression):
        """An expression of each `element` that is on show."""
        script = f"""return [...document.querySelectorAll(arguments[0])]
                     .filter((element) => element.checkVisibility())
                     .map((element) => {expression})"""
        return self.run(script, selector)

    def texts(self, selector):
        return self.read(selector, "element.textContent")

    def labels(self, selector):
        return self.read(selector, "element.ariaLabel")

    def boxes(self, selector):
        return self.read(selector, "element.getBoundingClientRect().toJSON()")

    def until(self, condition):
        """Its first true value. It asks less often as time goes by, to leave the page a core."""
        began = time.monotonic()
        while not (found := condition()):
            waited = time.monotonic() - began
            assert waited < 60, "it never happened"
            time.sleep(0.02 + waited / 4)
        return found

    def settled(self):
        """Wait until the person has something to do, and say what the game waits for."""
        script = """const table = document.querySelector("main[aria-busy=false]");
                    return !document.querySelector("dialog[open]") && table?.dataset.waitsFor"""
        return self.until(lambda: self.run(script))

    def reload(self):
        """As the browser's button does. Firefox's driver would bypass the service worker."""
        old = self.one("html")
        self.run("location.reload()")
        self.until(lambda: staleness_of(old)(self.browser))

    def resize(self, size):
        if IS_FIREFOX:
            viewport = {"width": size[0], "height": size[1]}
            tab = self.browser.current_window_handle
            self.browser.browsing_context.set_viewport(context=tab, viewport=viewport)
            return
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def select(self, name, value):
        Select(self.one(f"#{name}")).select_by_value(str(value))

    def fill(self, preset, players, level="greedy", **house_rules):
        self.until(lambda: self.all("#setup[open]"))
        for name, value in (("preset", preset), ("size", players), ("level", level)):
            self.select(name, value)
        if house_rules:
            self.one("#house-rules summary").click()
        for name, value in house_rules.items():
            self.set(name, value)

    def set(self, name, value):
        """Change a house rule."""
        control = self.one(f"[name={name}]")
        self.run("arguments[0].scrollIntoView({ block: 'center' })", control)
        if control.tag_name == "select":
            Select(control).select_by_value(value)
        else:
            control.send_keys(Keys.CONTROL, "a")
            control.send_keys(str(value))

    def click(self, selector):
        self.until(lambda: self.read(selector, "!element.disabled")[:1] == [True])
        self.one(selector).click()

    def move(self):
        """Click a tile and then an end, or else draw or pass."""
        if tiles := self.all("#yours button:enabled"):
            tiles[0].click()
            self.all(".target")[-1].click()
        else:
            self.press(self.one("#actions .primary:enabled").get_attribute("aria-keyshortcuts"))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def touch(self, *stages):
        """Put fingers down at the first list of points, move them through the others, and lift."""
        kinds = ["touchStart", *["touchMove"] * (len(stages) - 1), "touchEnd"]
        for kind, points in zip(kinds, (*stages, []), strict=True):
            fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            event = {"type": kind, "touchPoints": fingers}
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def check_layout(self):
        """Nothing scrolls or is cut off, controls suit a finger, and every end can be read."""
        width, height = self.run("return [innerWidth, innerHeight]")
        assert self.read("html", "[element.scrollWidth, element.scrollHeight]") == [[width, height]]
        # A crowded lane and a very large hand leave less room, and their own tests say how much.
        lanes = ".marker" if self.all(".sign") else "#nothing"
        is_squeezed = self.all("[data-rows='4']" if height > 700 else "#yours:not([data-rows='1'])")
        for box in self.boxes(f":is(button, select, input, summary, a):not({lanes})"):
            assert min(box["width"], box["height"]) >= (24 if is_squeezed else 43.99), box
        assert not any(self.read(".name, .did", "element.scrollWidth > element.clientWidth"))
        sizes = self.read(".marker", "parseFloat(getComputedStyle(element).fontSize)")
        assert min(sizes, default=14) >= 14
        (view,) = self.boxes("#view")
        assert all(holds(view, marker) for marker in self.boxes(".marker"))
        controls = self.boxes(".marker, header button, #felt button:not(.marker), #actions button")
        assert not any(itertools.starmap(overlap, itertools.combinations(controls, 2)))

    def is_in_sight(self, selector):
        """Whether there are such elements, and each is whole, on the screen and under nothing."""
        script = """((box) => [[0.1, 0.3], [0.9, 0.7]].every(([x, y]) => element.contains(
            document.elementFromPoint(box.left + x * box.width, box.top + y * box.height),
        )))(element.getBoundingClientRect())"""
        seen = self.read(selector, script)
        return len(seen) == len(self.all(selector)) > 0 and all(seen)

    def double_click(self, selector):
        ActionChains(self.browser, 0).move_to_element(self.one(selector)).click().click().perform()

    def place(self):
        return self.run("return Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")

    def kept(self):
        """The match on show, as the browser has stored it."""
        key = f"{self._prefix}match:{self.place()['match']}"
        return json.loads(self.run("return localStorage.getItem(arguments[0])", key))

    def game(self):
        return Game.from_record(self.kept()["record"])

    def download(self):
        """The record that the menu's Download would save."""
        script = """const done = arguments[0];
                    URL.createObjectURL = (blob) => (blob.text().then(done), "#");
                    HTMLAnchorElement.prototype.click = () => {};
                    document.getElementById("download").click();"""
        return json.loads(self.browser.execute_async_script(script))

    def skip_to(self, is_wanted, preset, players=None, bot="greedy", **house_rules):
        """Show the first moment that is wanted."""
        rules = Rules.preset(preset, players, **house_rules)
        game, seed, shown = moment = next(filter(is_wanted, moments(rules)))
        seats = [None, *[bot] * (rules.players - 1)]
        kept = {"format": 1, "preset": preset, "seats": seats, "seed": str(seed), "shown": shown}
        self.show(kept | {"record": game.record(), "scores": game.scores})
        return moment

    def store(self, name, text):
        self.run("localStorage.setItem(...arguments)", f"{self._prefix}match:{name}", text)

    def show(self, kept):
        """Store a match, and go to its address."""
        name = f"test{next(self._names)}"
        self.store(name, json.dumps(kept))
        self.run("delete table.dataset.waitsFor; location.hash = arguments[0]", f"match={name}")
        self.settled()

    def watch(self, preset, seats, pace):
        """Show a new match among bots, each of whose moves takes `pace` milliseconds."""
        self.run("pace.append(new Option('', arguments[0], true, true))", pace)
        kept = {"format": 1, "preset": preset, "seats": seats, "record": Game(preset, 0).record()}
        self.store("watched", json.dumps(kept))
        self.run("location.hash = 'match=watched'")

    def open_record(self, path, record):
        path.write_text(record if isinstance(record, str) else json.dumps(record), "utf-16")
        self.one("#file").send_keys(str(path))
