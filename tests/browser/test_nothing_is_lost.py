"""No click, reload or change of address costs the person anything."""

from selenium.webdriver import ActionChains
from table_page import can_play

DRAW = {"preset": "draw"}, [None, "greedy"]


def test_house_rules_outlast_a_change_of_players_and_of_game_and_a_reload(page):
    def short_repr():
        return page.read("[name=hand_size], [name=target]", "element.value")

    page.fill("draw", 2, target=77)
    page.select("size", 4)
    assert short_repr() == ["6", "77"]
    page.select("preset", "block")
    assert short_repr() == ["7", "100"]
    page.select("preset", "draw")
    page.browser.refresh()
    page.click("#house-rules summary")
    assert (short_repr(), page.texts("#changed")) == (["6", "77"], ["1 changed"])
    page.one("#restore").click()
    assert short_repr() == ["6", "61"]


def test_impossible_house_rules_are_explained(page):
    page.expected_refusal = 400
    page.fill("draw", 2, hand_size=20)
    page.one("#start").click()
    assert "lower hand_size" in page.until(lambda: page.one("#refusal").text)


def test_dealing_asks_before_it_ends_a_live_match(page):
    game = page.skip_to(can_play, *DRAW)
    for answer, is_kept in (("#keep", True), ("#abandon", False)):
        page.one("#new").click()
        page.one("#start").click()
        page.check_layout()
        page.click(answer)
        page.settled()
        assert (page.state()["id"] == game["id"]) == is_kept


def test_extra_clicks_on_draw_do_not_skip_the_count(page):
    def must_draw(game):
        return "must draw" in game["prompt"]

    rules = {"preset": "draw", "max_pip": 12, "hand_size": 2, "reserve": 86, "target": 1000}
    for _ in range(20):
        page.skip_to(must_draw, rules, [None, "greedy"])
        ActionChains(page.browser, 0).click(page.one("#draw")).perform()
        if page.settled() == "deal":
            break
    ActionChains(page.browser, 0).click().click().send_keys("d\n").perform()
    page.until(lambda: page.one("#deal").is_enabled())
    ActionChains(page.browser, 0).click().perform()
    assert page.settled() == page.state()["waits_for"] == "deal"


def test_a_reload_keeps_the_game_and_play_again_its_rules(page):
    rules = {"preset": "all-fives", "target": 0, "hand_size": 2, "spinners": "all"}
    game = page.skip_to(lambda game: game["waits_for"] == "nobody", rules, [None, "mine", "greedy"])
    page.browser.refresh()
    assert page.settled() == "nobody"
    assert len(page.all("#tiles .face")) == len(game["scene"]["tiles"])
    page.one("#again").click()
    page.until(lambda: page.settled() == "you")
    assert page.state()["id"] != game["id"]
    assert page.state()["setup"] == game["setup"]


def test_the_table_follows_the_key_in_the_address(page):
    first = page.skip_to(can_play, *DRAW)
    page.skip_to(can_play, {"preset": "chicken-foot"}, [None, "greedy"])
    assert page.texts("#title") == ["Chicken Foot"]
    page.browser.back()
    page.until(lambda: page.labels("#yours button") == first["scene"]["seats"][0]["hand"])

    page.expected_refusal = 404
    page.run("location.hash = 'gone'")
    page.until(lambda: page.all("#setup[open]"))
    assert "no such game" in page.texts("#problem")[0]
    assert not page.all(".tile, .marker, #tiles > *")
