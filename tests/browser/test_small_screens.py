"""On a small phone, and on any phone on its side, all that matters is in sight at once."""

import pytest
from table_page import SMALL_SCREENS, can_play, judged

HAND_AND_POINTS = "#yours :is(.tile, .score)"


def each_screen(page):
    """Yields once the page has drawn itself at each size."""
    for size in SMALL_SCREENS:
        page.resize(size)
        page.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )
        page.check_layout()
        yield size


@pytest.mark.parametrize(("players", "held"), [(4, 16), (6, 13), (8, 10)])
def test_the_hand_the_points_the_trains_and_the_prompt_beside_a_hint(page, players, held):
    def is_busy(moment):
        has_a_choice = can_play(moment) and len(moment.legal) > 1
        return has_a_choice and moment.round and len(moment.game.hands[0]) >= held

    page.skip_to(is_busy, "mexican-train", players, bot="beginner")
    page.press("h")
    page.until(lambda: page.all(".chip"))
    for size in each_screen(page):
        assert page.is_in_sight(f"{HAND_AND_POINTS}, #others .score, .marker, #prompt"), size
        assert page.is_in_sight(".chip.best"), size
        assert min(box["height"] for box in page.boxes(".target")) >= 20, size


@pytest.mark.parametrize(
    ("preset", "players"), [("mexican-train", 6), ("chicken-foot", 8), ("all-fives", 4)]
)
def test_the_whole_count(page, preset, players):
    page.skip_to(lambda it: it.is_counted and it.round == 1, preset, players)
    for size in each_screen(page):
        assert page.is_in_sight(f"#reckoning li, #headline, #deal, {HAND_AND_POINTS}"), size
        assert page.is_in_sight("#others :is(.tile, .score)"), size


def test_a_review_of_trains_shows_the_move(page):
    page.skip_to(lambda it: it.game.over and it.seed == 1, "mexican-train", 6, target=0)
    page.click("#review")
    judged(page)
    page.run("document.querySelector('#mistakes button').click()")
    page.until(lambda: page.all(".chip.wrong"))
    for size in each_screen(page):
        assert page.is_in_sight(".marker.played"), size
        assert page.is_in_sight(f".marker, #caption, #steps > *, {HAND_AND_POINTS}"), size
        assert min(box["height"] for box in page.boxes(".marker")) >= 20, size
