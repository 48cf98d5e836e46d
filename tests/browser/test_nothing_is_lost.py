"""No click, reload or change of address costs the person anything."""

import json

from helpers import DATA
from selenium.webdriver import Keys
from table_page import can_play, on_a_short_phone, on_every_screen

from domino_env import Game


def table_of(page):
    tiles = page.read("#tiles > g", "element.style.translate")
    return tiles, page.labels("#yours .tile"), page.texts(".score")


def test_house_rules_outlast_a_change_of_players_and_of_game_and_a_reload(page):
    def shown():
        return page.read("[name=hand_size], [name=target]", "element.value")

    page.fill("draw", 2, target=77)
    page.select("size", 4)
    assert shown() == ["6", "77"]
    page.select("preset", "block")
    assert shown() == ["7", "100"]
    page.select("preset", "draw")
    page.browser.refresh()
    page.click("#house-rules summary")
    assert (shown(), page.texts("#changed")) == (["6", "77"], ["1 changed"])
    page.one("#restore").click()
    assert shown() == ["6", "61"]


@on_every_screen
def test_a_match_outlasts_a_reload_and_a_new_visit_with_each_tile_where_it_was_put(page):
    def has_equal_ends(moment):
        numbers = [end["number"] for end in moment.layout["ends"]]
        return can_play(moment) and len(numbers) == 4 and len(set(numbers)) == 1

    page.skip_to(has_equal_ends, "cross")
    page.move()
    page.settled()
    before = table_of(page)
    assert page.kept()["aims"][page.kept()["shown"]]
    page.browser.refresh()
    page.settled()
    assert table_of(page) == before
    page.browser.get("about:blank")
    page.browser.get(page.address)
    page.settled()
    assert table_of(page) == before


def test_a_match_that_the_page_once_stored_still_opens(page):
    kept = json.loads((DATA / "formats" / "table-match-1.json").read_text())
    page.show(kept)
    game = Game.from_record(kept["record"])
    assert page.labels("#yours .tile") == list(map(str, game.hands[0]))
    assert len(page.all("#tiles > g")) == len(game.layout()["tiles"])


@on_a_short_phone
def test_undo_takes_back_a_move_and_its_replies_even_from_the_next_round(page):
    def goes_out(moment):
        return can_play(moment) and len(moment.game.hands[0]) == 1

    page.skip_to(goes_out, "draw", 3, target=500)
    before = table_of(page)
    page.move()
    page.click("#deal")
    page.settled()
    dealt = page.kept()["record"]["rounds"][-1]["deal"]
    page.one("#undo").click()
    assert (page.settled(), table_of(page)) == ("you", before)
    page.move()
    page.settled()
    assert page.kept()["record"]["rounds"][-1]["deal"] == dealt


def test_a_new_deal_keeps_the_unfinished_match_under_the_menu(page):
    page.skip_to(can_play, "all-fives")
    page.move()
    page.settled()
    before, first = table_of(page), page.place()
    spare = json.dumps(page.kept() | {"isLive": False, "updated": 2**41})  # all are newer
    for number in range(22):
        page.store(f"spare{number}", spare)
    page.one("#new").click()
    page.one("#start").click()
    page.until(lambda: page.place() != first)
    page.one("#more").click()
    assert page.read("#kept a", "element.firstChild.data") == ["All Fives against greedy"] * 20
    page.check_layout()
    page.one(f"#kept a[href$='{first['match']}']").send_keys(Keys.ENTER)
    page.until(lambda: page.texts("#title") == ["All Fives"])
    assert table_of(page) == before


def test_play_again_keeps_the_rules_and_the_seats(page):
    page.skip_to(lambda it: it.game.over, "all-fives", 3, target=0, hand_size=2, spinners="all")
    before, first = page.kept(), page.place()
    page.click("#again")
    page.until(lambda: page.place() != first)
    after = page.kept()
    assert after["seats"] == before["seats"]
    assert page.game().rules == Game.from_record(before["record"]).rules


def test_the_table_follows_the_address(page):
    hand = page.skip_to(can_play, "draw").game.hands[0]
    page.skip_to(can_play, "chicken-foot")
    assert page.texts("#title") == ["Chicken Foot"]
    page.browser.back()
    page.until(lambda: page.labels("#yours button") == list(map(str, hand)))

    page.run("location.hash = 'match=gone'")
    page.until(lambda: page.all("#setup[open]"))
    assert page.texts("#refusal") == ["This browser does not have that match."]
    assert not page.all(".tile, .marker, #tiles > *")


def test_a_second_tab_follows_the_first(page):
    page.skip_to(can_play, "block")
    first, address = page.browser.current_window_handle, page.browser.current_url
    page.browser.switch_to.new_window("tab")
    page.browser.get(address)
    page.settled()
    page.move()
    page.settled()
    after = page.labels("#yours .tile")
    page.browser.close()
    page.browser.switch_to.window(first)
    page.until(lambda: page.labels("#yours .tile") == after)


def test_the_first_move_asks_for_lasting_storage_and_the_menu_states_the_limit(new_page):
    new_page.run("window.asked = 0; navigator.storage.persist = async () => (asked += 1)")
    new_page.skip_to(can_play, "block")
    assert new_page.run("return asked") == 0
    for _ in range(2):
        new_page.move()
        new_page.settled()
    assert new_page.run("return asked") == 1
    new_page.one("#more").click()
    assert "Safari" in new_page.texts("#limit")[0]


def test_a_browser_that_stores_nothing_plays_and_says_so(new_page):
    new_page.run("Storage.prototype.setItem = () => { throw new Error('full') }")
    new_page.fill("block", 2)
    new_page.one("#start").click()
    new_page.settled()
    new_page.move()
    new_page.settled()
    assert len(new_page.all("#yours .tile")) == 6
    assert "cannot keep the match" in new_page.texts("#problems")[0]
