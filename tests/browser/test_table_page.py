"""Playing every game at the table, as a person would."""

import pytest
from helpers import PRESETS
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from table_page import IS_FIREFOX, can_play, holds, on_a_short_phone, on_every_screen

from domino_env import Game, Rules
from domino_env._util.files import shipped


def tiles_down(count):
    return lambda moment: can_play(moment) and len(moment.layout["tiles"]) >= count


@on_a_short_phone
def test_every_preset_is_offered_in_its_family_and_the_levels_in_order(page):
    groups = page.run(
        """return [...preset.children].map(
             (group) => [group.label, [...group.children].map((option) => option.value)])"""
    )
    assert sorted(name for _, names in groups for name in names) == sorted(PRESETS)
    trains = ["chicken-foot", "mexican-train", "mexican-train-short"]
    assert dict(groups)["Trains and feet"] == trains
    levels = [level.text for level in page.all("#level [label^=Levels] option")]
    assert levels == ["beginner", "casual", "club", "expert", "master"]
    page.fill("mexican-train", 8)
    assert page.one("#about").text.startswith(Rules.presets()["mexican-train"])
    for section in page.all("#setup summary")[::-1]:
        section.click()
    assert page.read("#lineup select", "element.value") == ["", *["greedy"] * 7]
    assert page.read("[name=first_turn], [name=spinners]", "element.name") == ["first_turn"]
    page.check_layout()
    page.one("#start").click()
    assert page.settled() == "you"
    assert page.texts(".sign") == ["Public", *(f"greedy {seat}" for seat in range(1, 8)), "You"]


@on_a_short_phone
def test_a_whole_round_by_clicking(page):
    page.fill("block", 2, "master", target=1000, hand_size=4)
    page.one("#start").click()
    page.settled()
    assert page.all("#others .back")
    assert page.texts("#prompt") == ["Lead any tile."]
    laid = []
    while page.settled() == "you":
        before, laid = laid, page.read("#tiles > g", "element.style.translate")
        assert laid[: len(before)] == before
        page.move()

    record = page.download()
    game = Game.from_record(record)
    (result,), (played,) = game.results, record["rounds"]
    assert len(page.all("#tiles .face")) == sum("-" in move for move in played["moves"])
    assert page.labels("#others .tile") == list(map(str, result.hands[1]))
    assert list(map(int, page.texts(".score"))) == game.scores[::-1]
    page.check_layout()
    page.click("#deal")
    page.settled()
    assert page.texts("#facts span")[0] == "Round 2"


def test_a_whole_round_by_keyboard(page):
    page.skip_to(can_play, "all-fives", target=0, hand_size=4)
    hand = page.labels("#yours button")
    page.press(Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.labels("#yours [aria-pressed=true]") == [hand[1]]
    page.press(Keys.ESCAPE)
    assert not page.all(".target")
    page.press("h")
    page.until(lambda: len(page.all(".chip")) == len(hand))
    (hinted,) = page.labels("#yours [aria-pressed=true]")
    assert page.texts(".chip.best")[0].startswith(hinted)
    page.press(Keys.ENTER)
    while page.settled() == "you":
        if page.all("#yours button:enabled"):
            page.press(Keys.ENTER, Keys.ARROW_RIGHT, Keys.ENTER)
        else:
            page.press("d" if page.one("#draw").is_enabled() else "p")
    assert page.download()["rounds"][0]["moves"][0] == hinted


@on_every_screen
@pytest.mark.parametrize(
    ("preset", "players", "house", "tiles"),
    [
        ("cross-branching", 4, {"teams": True, "hand_size": 12}, 38),
        ("chicken-foot", 6, {"hand_size": 8}, 36),
        ("mexican-train", 8, {"hand_size": 11}, 60),
    ],
    ids=["branches", "feet", "trains"],
)
def test_a_crowded_table_is_legible_and_easy_to_tap(page, preset, players, house, tiles):
    moment = page.skip_to(tiles_down(tiles), preset, players, **house)
    assert len(page.texts(".marker")) == len(moment.layout["ends"])
    assert page.texts(".name i") == ["partner"] * ("teams" in house)
    for place in range(len(page.all("#yours button:enabled"))):
        page.all("#yours button:enabled")[place].click()
        assert page.all(".target")
        page.check_layout()


@pytest.fixture
def own_tab(browser):
    """Chromium sends no more made-up touches to a tab that has had some and then left the page."""
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    yield
    browser.close()
    browser.switch_to.window(first)


@on_a_short_phone
def test_pan_and_zoom(own_tab, page):
    def width():
        return page.boxes("#tiles")[0]["width"]

    page.skip_to(tiles_down(16), "cross-branching", 4)
    (view,), (fitted,) = page.boxes("#view"), page.boxes("#tiles")
    assert holds(view, fitted)
    page.one("#nearer").click()
    assert width() == pytest.approx(1.5 * fitted["width"], rel=0.05)
    origin = ScrollOrigin.from_element(page.one("#view"))
    ActionChains(page.browser).scroll_from_origin(origin, 0, 100).perform()
    page.until(lambda: width() < 1.4 * fitted["width"])
    page.one("#fit").click()
    assert page.boxes("#tiles") == [pytest.approx(fitted)]

    x, y = view["left"] + view["width"] / 2, view["top"] + view["height"] / 2
    if IS_FIREFOX:  # its driver has no pinch
        page.press("+", "+")
    else:
        page.touch([(x, y)], [(x + 20, y)], [(x + 40, y + 10)])
        moved = pytest.approx(fitted["left"] + 40, abs=1)
        page.until(lambda: page.boxes("#tiles")[0]["left"] == moved)
        page.touch(*([(x - gap, y), (x + gap, y)] for gap in (20, 40, 160)))
    page.until(lambda: width() > 1.5 * fitted["width"])

    page.one("#yours button:enabled").click()  # its ends may be far out of view
    page.check_layout()
    page.one(".target").click()
    page.settled()
    assert page.texts("#fit")


def test_the_table_plays_without_what_safari_lacked_in_2023(new_page):
    new_page.run("delete Element.prototype.checkVisibility")
    new_page.skip_to(can_play, "block")
    new_page.press(Keys.ENTER, Keys.ENTER)
    new_page.settled()
    assert len(new_page.all("#yours .tile")) == 6
    styles = "".join(path.read_text() for path in shipped("runtime/table").glob("*.css"))
    assert 2 * styles.count("-webkit-user-select") == styles.count("user-select") > 0


def test_no_hidden_tile_is_anywhere_in_the_page(page):
    def after_a_bots_draw(moment):
        return any(each["type"] == "draw" and each["seat"] for each in moment.game.events(0))

    game = page.skip_to(after_a_bots_draw, "cross", 3).game
    page.press("l")
    assert "drew a tile" in page.one("#entries").text
    markup = page.run("return table.innerHTML + entries.innerHTML")
    assert not [tile for hand in game.hands[1:] for tile in hand if str(tile) in markup]
    assert page.one("#download").get_attribute("hidden")
