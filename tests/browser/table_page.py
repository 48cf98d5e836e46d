"""The table's page as a person uses it, and a way to skip ahead to a moment of a game."""

import itertools
import random

import httpx
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

LAPTOP, PHONE = (1280, 800), (390, 844)


def overlap(first, second):
    across = min(first["right"], second["right"]) - max(first["left"], second["left"])
    return (
        min(across, min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])) > 0
    )


def holds(outer, inner):
    starts_inside = outer["left"] <= inner["left"] and outer["top"] <= inner["top"]
    return starts_inside and inner["right"] <= outer["right"] and inner["bottom"] <= outer["bottom"]


def can_play(game):
    return any(option["tile"] for option in game["legal"])


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address
        self.expected_refusal = None  # a status that the console may show
        self.api = httpx.Client(base_url=f"{address}api/", trust_env=False, timeout=300)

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
        return WebDriverWait(self.browser, 120, 0.05).until(lambda _: condition())

    def settled(self):
        """Wait until the person has something to do, and say what the game waits for."""
        script = """const table = document.querySelector("main[aria-busy=false]");
                    return !document.querySelector("dialog[open]") && table?.dataset.waitsFor"""
        return self.until(lambda: self.run(script))

    def resize(self, size):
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
            self.one(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, str(value))

    def click(self, selector):
        self.until(lambda: self.read(selector, "!element.disabled")[:1] == [True])
        self.one(selector).click()

    def move(self):
        """Click a tile and then an end, or else draw or pass."""
        if tiles := self.all("#yours button:enabled"):
            tiles[0].click()
            self.all(".target")[-1].click()
        else:
            self.one("#actions .primary:not([hidden])").click()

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
        for box in self.boxes("button, select, input, summary, a"):
            assert min(box["width"], box["height"]) >= 44, box
        assert not any(self.read(".name, .did", "element.scrollWidth > element.clientWidth"))
        sizes = self.read(".marker", "parseFloat(getComputedStyle(element).fontSize)")
        assert min(sizes, default=14) >= 14
        (view,) = self.boxes("#view")
        assert all(holds(view, marker) for marker in self.boxes(".marker"))
        controls = self.boxes(".marker, header button, #felt button:not(.marker), #bar button")
        assert not any(itertools.starmap(overlap, itertools.combinations(controls, 2)))

    def state(self):
        """The game on show, as the server has it."""
        return self.api.get(f"games/{self.run('return location.hash')[1:]}").json()

    def record(self):
        return self.api.get(self.one("#download").get_attribute("href")).json()

    def states(self, rules, seats):
        """Each moment of a match that is played without the browser, at random for the person."""
        rules, rng = {"players": len(seats)} | rules, random.Random(0)
        game = self.api.post("games", json={"rules": rules, "seats": seats}).json()
        while True:
            yield game
            if (action := game["waits_for"]) == "nobody":
                return
            body = None
            if action == "you":
                plays = [option for option in game["legal"] if option["tile"]]
                option = rng.choice(plays or game["legal"])
                action, body = "play", {"move": option["move"]}
                body |= {"end": rng.choice(option["ends"])} if option["ends"] else {}
            game = self.api.post(f"games/{game['id']}/{action}", json=body).json()

    def skip_to(self, moment, rules, seats):
        """Show the first game to reach a `moment` at which no bot is to move."""
        for _ in range(30):
            for game in self.states(rules, seats):
                if game["waits_for"] != "bot" and moment(game):
                    self.show(game)
                    return game
        raise AssertionError("no game reached the moment")

    def show(self, game):
        """Change the address, and wait for the game that it names."""
        self.run("delete table.dataset.waitsFor; location.hash = arguments[0]", game["id"])
        self.settled()
