"""A tap does what it looks as if it will."""

import itertools

import pytest
from selenium.webdriver import ActionChains
from table_page import (
    LAPTOP,
    PHONE,
    SHORT_PHONE,
    can_play,
    holds,
    on_a_short_phone,
    on_every_screen,
    overlap,
)


def middle(box):
    return box["top"] + box["height"] / 2


@on_every_screen
@pytest.mark.parametrize("players", [6, 8])
def test_a_trains_button_lies_in_its_own_lane(page, players):
    def fits_many(moment):
        tiles = [move.partition("@")[0] for move in moment.legal]
        return any(tiles.count(tile) > 2 for tile in tiles)

    moment = page.skip_to(fits_many, "mexican-train", players)
    lanes = list(map(middle, page.boxes(".marker")))
    pitch = min(second - first for first, second in itertools.pairwise(sorted(lanes)))
    page.press("+", "+", "+")
    page.press("0")
    for place in range(len(page.all("#yours button:enabled"))):
        page.all("#yours button:enabled")[place].click()
        assert list(map(middle, page.boxes(".marker"))) == pytest.approx(lanes, abs=1)
        for box in page.boxes(".target"):
            assert 24 <= box["height"] <= pitch + 1
            assert box["width"] * box["height"] >= 40 * 40
        page.check_layout()

    suffixes = [end["suffix"] for end in moment.layout["ends"]]
    chosen = page.read(".marker", "element.matches('.target')").index(True)
    page.one(".target").click()
    page.settled()
    made = page.kept()["record"]["rounds"][moment.round]["moves"]
    assert made[len(moment.game.view(0).moves)].endswith(suffixes[chosen])


@pytest.mark.parametrize(
    ("page", "size"),
    [(LAPTOP, 40), (PHONE, 24), (SHORT_PHONE, 16), (SHORT_PHONE, 24), (SHORT_PHONE, 40)],
    indirect=["page"],
)
def test_the_whole_hand_is_in_sight(page, size):
    page.skip_to(can_play, "block", 2, max_pip=12, hand_size=size)
    tiles, (screen,) = page.boxes("#yours button"), page.boxes("html")
    assert len(tiles) == size
    assert all(holds(screen, tile) and tile["width"] >= 28 for tile in tiles)
    assert not any(itertools.starmap(overlap, itertools.combinations(tiles, 2)))
    page.check_layout()


@on_every_screen
def test_a_double_click_draws_once_and_pass_never_takes_draws_place(page):
    def must_draw_twice(moment):
        game = moment.game.copy()
        return (
            moment.legal == ["draw"] and game.play("draw") and str(game.legal_moves()[0]) == "draw"
        )

    moment = page.skip_to(must_draw_twice, "draw", draw_limit=2)
    places, hand = page.boxes("#draw, #pass"), len(moment.game.hands[0])
    page.double_click("#draw")
    assert len(page.all("#yours button")) == hand + 1
    page.press("d")
    assert len(page.all("#yours button")) == hand + 2
    assert [box["left"] for box in page.boxes("#draw, #pass")] == [box["left"] for box in places]
    assert not overlap(*places)


def test_extra_clicks_on_draw_do_not_skip_the_count(new_page):
    def blocks_by_drawing(moment):
        game = moment.game.copy()
        return moment.legal == ["draw"] and game.play("draw") and len(game.results) > moment.round

    new_page.skip_to(blocks_by_drawing, "draw", max_pip=12, hand_size=2, reserve=86, target=1000)
    new_page.double_click("#draw")
    new_page.press("d\n", "n")
    new_page.until(lambda: new_page.one("#deal").is_enabled())
    ActionChains(new_page.browser, 0).click().perform()
    assert new_page.settled() == "deal"


def test_the_second_half_of_a_double_tap_presses_no_other_button(new_page):
    moment = new_page.skip_to(lambda it: it.is_counted and it.game.turn == 0, "draw", target=500)
    new_page.run(  # wherever it lands on this screen
        """deal.addEventListener("click", ({ x, y }) => {
             undo.style = `position: fixed; left: ${x - 20}px; top: ${y - 20}px`;
           })"""
    )
    new_page.double_click("#deal")
    assert (new_page.settled(), new_page.kept()["shown"]) == ("you", 1)
    assert new_page.game().record() == moment.game.record()
    new_page.until(lambda: new_page.one("#undo").click() or new_page.kept()["shown"] == 0)


def test_a_tile_with_one_move_is_played_by_a_double_tap(page):
    page.skip_to(can_play, "block")
    page.double_click("#yours button")
    page.settled()
    assert len(page.all("#yours .tile")) == 6


def test_the_log_follows_a_watched_match_and_a_pause_outlasts_a_reload(page):
    def left_below():
        return page.run("return moves.scrollHeight - moves.scrollTop - moves.clientHeight")

    def wait_for_moves(count):
        page.until(lambda: page.run("return entries.querySelectorAll('li').length") >= count)

    page.resize((375, 320))
    page.watch("cross", ["greedy", "random"], pace=20)
    page.click("#log")
    wait_for_moves(20)
    assert page.run("return moves.scrollTop") > 0
    assert left_below() < 2
    page.run("moves.scrollTop = 0")  # to read what went before
    wait_for_moves(len(page.all("#entries li")) + 2)
    assert page.run("return moves.scrollTop") == 0

    page.run("moves.close(); pause.click()")
    before = page.kept()["record"]
    page.reload()
    page.settled()
    assert (page.texts("#pause"), page.kept()["record"]) == (["Go on"], before)


@on_a_short_phone
def test_a_watcher_goes_on_watching_when_the_opponents_change(page):
    page.fill("draw", 3, target=0)
    page.one("#house-rules summary").click()
    page.one("#seating summary").click()
    page.select("seat-0", "casual")
    page.select("level", "random")
    page.one("#start").click()
    assert page.settled() == "nobody"
    assert page.texts(".name") == ["random 1", "random 2", "casual"]


@on_a_short_phone
def test_after_a_deal_the_keyboard_is_at_the_table(page):
    page.skip_to(can_play, "draw")
    page.one("#new").click()
    page.fill("block", 2)
    page.one("#start").click()
    page.until(lambda: page.texts("#title") == ["Block"])
    assert page.run("return document.activeElement.matches('#yours button:enabled')")
