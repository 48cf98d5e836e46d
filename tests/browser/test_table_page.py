"""Playing every game at the table, as a person would, on a laptop and on a phone."""

import re

import pytest
from helpers import PRESETS
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from table_page import LAPTOP, can_play, holds

from domino_env import Game, Rules

laptop_only = pytest.mark.parametrize("page", [LAPTOP], indirect=True)


def tiles_down(count):
    return lambda game: len(game["scene"]["tiles"]) >= count and can_play(game)


def test_every_preset_is_offered_in_its_family_and_the_levels_in_order(page):
    groups = page.run(
        """return [...preset.children].map(
             (group) => [group.label, [...group.children].map((option) => option.value)])"""
    )
    assert sorted(name for _, names in groups for name in names) == sorted(PRESETS)
    assert dict(groups)["Trains and feet"] == [
        "chicken-foot",
        "mexican-train",
        "mexican-train-short",
    ]
    levels = page.all("#level [label^=Levels] option")
    assert [level.text for level in levels] == ["beginner", "casual"]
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


def test_a_whole_round_by_clicking(page):
    page.fill("block", 2, "mine", target=1000, hand_size=4)
    page.one("#start").click()
    page.settled()
    assert page.all("#others .back")
    assert page.texts("#prompt") == ["Lead any tile."]
    laid = []
    while page.settled() == "you":
        before, laid = laid, page.read("#tiles > g", "element.style.translate")
        assert laid[: len(before)] == before
        page.move()

    record = page.record()
    game = Game.from_record(record)
    (result,) = game.results
    plays = [move for move in record["rounds"][0]["moves"] if "-" in move]
    assert len(page.all("#tiles .face")) == len(plays)
    assert page.labels("#others .tile") == list(map(str, result.hands[1]))
    assert list(map(int, page.texts(".score"))) == game.scores[::-1]
    page.check_layout()
    page.click("#deal")
    page.settled()
    assert page.texts("#facts span")[0] == "Round 2"


@laptop_only
def test_a_whole_round_by_keyboard(page):
    page.skip_to(can_play, {"preset": "all-fives", "target": 0, "hand_size": 4}, [None, "greedy"])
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
            page.press("d" if page.texts("#draw") else "p")
    assert page.record()["rounds"][0]["moves"][0] == hinted


def test_trains_show_their_marks_and_a_double_to_cover(page):
    def stuck_at_a_double(game):
        scene = game["scene"]
        marked = any(train["marked"] for train in scene["trains"])
        return marked and scene["duty"] and not can_play(game)

    game = page.skip_to(stuck_at_a_double, {"preset": "mexican-train"}, [None, *["greedy"] * 7])
    seats = game["scene"]["seats"]
    marked = {f"{seat['name']}marked" for seat in seats if seat["marked"]}
    assert set(page.texts(".sign.marked")) == marked
    (number,) = page.texts(".marker.due")
    reason = f"The {number}-{number} on .* must be covered. You hold no {number}.*, so you must "
    assert re.match(reason, page.texts("#prompt")[0])
    assert page.texts("#caption")[0].endswith("Your turn.")
    assert all(re.match("played|drew|passed", deed) for deed in page.texts("#others .did"))
    page.check_layout()


def test_a_first_turn_lays_a_chain_and_is_ended_by_hand(page):
    page.skip_to(lambda game: game["chaining"], {"preset": "mexican-train"}, [None, "greedy"])
    assert page.texts("#actions button")[-1] == "End turn"
    page.check_layout()
    page.one("#stop").click()
    page.settled()
    assert not page.all(".sign.yours.marked")
    assert page.texts("#yours .did")[0].startswith("played")


def test_the_ends_are_added_up_and_a_score_is_shown_as_it_happens(page):
    def may_lead_ten(game):
        return not game["scene"]["tiles"] and "6-4" in game["scene"]["seats"][0]["hand"]

    rules = {"preset": "all-fives", "target": 0, "hand_size": 14}
    page.skip_to(lambda game: may_lead_ten(game) and can_play(game), rules, [None, "greedy"])
    page.run("pace.append(new Option('', 1e6, true, true))")  # so that the bot does not reply
    page.one("#yours [aria-label='6-4']").click()
    page.one(".target").click()
    assert page.until(lambda: page.texts(".points")) == ["+10"]
    assert page.texts("#total") == ["Ends 10"]
    assert page.texts("#caption") == ["You played 6-4 for 10. greedy to move."]
    assert page.texts("#yours .tally > *") == ["+10", "10"]


def test_a_lost_match_says_who_won_with_the_lowest_score(page):
    def lost(game):
        return game["waits_for"] == "nobody" and not game["scene"]["seats"][0]["won"]

    rules = {"preset": "chicken-foot", "target": 1, "hand_size": 3}
    page.skip_to(lost, rules, [None, *["greedy"] * 7])
    game = Game.from_record(page.record())
    assert page.texts("#headline") == [f"greedy {game.winner} won the match"]
    assert page.texts("#caption")[0].endswith(f"with the lowest score, {min(game.scores)}.")
    page.check_layout()


@pytest.mark.parametrize(
    ("rules", "players", "tiles"),
    [
        ({"preset": "cross-branching", "teams": True, "hand_size": 12}, 4, 38),
        ({"preset": "chicken-foot", "hand_size": 8}, 6, 36),
        ({"preset": "mexican-train", "hand_size": 11}, 8, 60),
    ],
    ids=["branches", "feet", "trains"],
)
def test_a_crowded_table_is_legible_and_easy_to_tap(page, rules, players, tiles):
    game = page.skip_to(tiles_down(tiles), rules, [None, *["greedy"] * (players - 1)])
    assert len(page.texts(".marker")) == len(game["scene"]["ends"])
    assert page.texts(".name i") == ["partner"] * ("teams" in rules)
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


def test_pan_and_zoom(own_tab, page):
    def width():
        return page.boxes("#tiles")[0]["width"]

    page.skip_to(tiles_down(16), {"preset": "cross-branching"}, [None, *["greedy"] * 3])
    (view,), (fitted,) = page.boxes("#view"), page.boxes("#tiles")
    assert holds(view, fitted)
    page.one("#nearer").click()
    assert width() == pytest.approx(1.5 * fitted["width"], abs=1)
    origin = ScrollOrigin.from_element(page.one("#view"))
    ActionChains(page.browser).scroll_from_origin(origin, 0, 100).perform()
    page.until(lambda: width() < 1.4 * fitted["width"])
    page.one("#fit").click()
    assert page.boxes("#tiles") == [pytest.approx(fitted)]

    x, y = view["left"] + view["width"] / 2, view["top"] + view["height"] / 2
    page.touch([(x, y)], [(x + 20, y)], [(x + 40, y + 10)])
    page.until(lambda: page.boxes("#tiles")[0]["left"] == pytest.approx(fitted["left"] + 40, abs=1))
    page.touch(*([(x - gap, y), (x + gap, y)] for gap in (20, 40, 160)))
    page.until(lambda: width() > 1.5 * fitted["width"])

    page.one("#yours button:enabled").click()  # its ends may be far out of view
    page.check_layout()
    page.one(".target").click()
    page.settled()
    assert page.texts("#fit")


@laptop_only
def test_watching(page):
    page.fill("draw", 3, target=0)
    page.one("#seating summary").click()
    page.select("seat-0", "mine")
    page.one("#start").click()
    assert page.settled() == "nobody"
    assert page.texts(".name") == ["greedy 1", "greedy 2", "mine"]
    assert page.texts("#headline")[0].endswith("won the match")


@laptop_only
def test_the_api_page_sends_its_example(page):
    page.browser.get(f"{page.address}docs")
    page.until(lambda: page.all("button"))[0].click()
    assert '"move": "6-4"' in page.until(lambda: page.one("pre").text)
