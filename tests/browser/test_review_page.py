"""Learning from a round that has been played."""

import re

from selenium.webdriver import Keys
from table_page import can_play, judged, on_a_short_phone, on_every_screen

from domino_env import Game, Rules
from domino_env.play.advice import review
from domino_env.render.scene import Replay


def mistakes_in(game, rounds):
    """Those of seat 0, the worst first."""
    found = [each for each in review(game, rounds, [0], 0) if each.cost_ci[0] > 0]
    return sorted(found, key=lambda mistake: -mistake.cost)


@on_every_screen
def test_the_worst_mistake_comes_first_and_back_and_reload_keep_the_place(page):
    def has_mistakes(moment):
        return moment.game.over and len(mistakes_in(moment.game, [1])) > 1

    game = page.skip_to(has_mistakes, "all-fives", target=0, hand_size=5).game
    laid, mistakes = page.read("#tiles > g", "element.style.translate"), mistakes_in(game, [1])
    page.click("#learn")
    judged(page)
    costs = [float(text[1:].removesuffix(" points")) for text in page.texts("#mistakes b")]
    assert costs == [round(each.cost, 1) for each in mistakes]

    worst = mistakes[0]
    before = Replay(game.record()).scene_at(1, worst.index)
    page.click("#mistakes button")
    page.until(lambda: page.all(".chip.wrong"))
    page.browser.refresh()
    page.until(lambda: page.all(".chip.wrong"))
    assert page.read("#tiles > g", "element.style.translate") == laid[: len(before.tiles)]
    assert page.labels("#yours .tile") == list(map(str, before.hands[0]))
    assert sorted(page.labels("#yours .wrong .tile")[0]) == sorted(worst.played.rstrip("*"))
    assert sorted(page.labels("#yours .best .tile")[0]) == sorted(worst.best.rstrip("*"))
    judged(page)
    page.check_layout()

    assert not page.labels("#others .face-up")
    page.one("#reveal").click()
    assert page.labels("#others .face-up .tile") == list(map(str, before.hands[1]))
    page.run("document.querySelectorAll('#mistakes button')[1].click()")
    page.until(lambda: page.one("#step").get_attribute("value") == str(mistakes[1].index))
    page.browser.back()
    page.until(lambda: page.one("#step").get_attribute("value") == str(worst.index))
    page.one("#close").click()
    page.until(lambda: page.texts("#again"))


def test_every_mistake_is_listed(page):
    game = page.skip_to(lambda it: it.game.over, "block", max_pip=3, hand_size=3).game
    page.click("#learn")
    judged(page)
    count = len(mistakes_in(game, range(999)))
    assert len(page.all("#mistakes li")) == count > 12
    assert page.texts("#progress")[0].startswith(f"{count} of ")


@on_a_short_phone
def test_an_open_record_has_the_menu_to_itself_and_marks_its_teams(page, tmp_path):
    page.skip_to(lambda it: it.round and can_play(it), "draw")
    game = Game(Rules.preset("block-partnership", hand_size=2, target=0), 0)
    while not game.over:
        game.play(game.legal_moves()[0])
    page.open_record(tmp_path / "teams.json", game.record())
    judged(page)
    page.browser.refresh()
    judged(page)
    assert page.texts("#title") == ["Block Partnership"]
    assert Game.from_record(page.download()).record() == game.record()
    assert page.texts(".name i") == ["team B", "team A", "team B", "team A"]
    page.one("#log").click()
    assert re.search("Team [AB] won the match", page.one("#entries").text)
    page.press(Keys.ESCAPE)
    page.check_layout()
    page.one("#close").click()
    page.until(lambda: page.texts("#title") == ["Draw"])


def test_a_record_from_the_middle_of_a_match_has_one_round_number_and_is_kept_once(page, tmp_path):
    game = Game(Rules.preset("chicken-foot", 2, hand_size=2), 0)
    record = game.record() | {"format": 2, "start": {"scores": [9, 0], "round": 4, "due": 0}}
    for _ in range(2):
        page.open_record(tmp_path / "late.json", record)
        judged(page)
        assert page.texts("#facts span")[0] == "Round 5 of 10"
        assert page.read("#scope", "element.options[1].text") == ["Round 5"]
        page.press("l")
        assert page.texts("#entries h3") == ["Round 5"]
        page.skip_to(can_play, "block")
    page.one("#more").click()
    assert page.read("#kept a", "element.firstChild.data").count("late.json") == 1


def test_one_pip_is_not_pips(page):
    def holds_one_pip(moment):
        return moment.is_counted and moment.game.results[-1].hands[1] == ((1, 0),)

    page.skip_to(holds_one_pip, "draw")
    assert page.texts("#others .did") == ["1 pip"]


@on_every_screen
def test_a_bad_file_is_told_of_until_a_good_one_is_opened(page, tmp_path):
    page.skip_to(can_play, "draw")
    page.open_record(tmp_path / "<b>bad.json", "{}")
    (told,) = page.until(lambda: page.texts("#problems span"))
    assert told.startswith("<b>bad.json")
    assert "the field 'rules' is missing" in told
    page.press("\n", "\n")
    page.settled()
    assert page.texts("#problems span") == [told]

    game = Game("block", seed=3)
    for _ in range(3):
        game.play(game.legal_moves()[0])
    page.open_record(tmp_path / "good.json", game.record())
    page.until(lambda: page.texts("#on"))
    assert not page.texts("#problems span")
    page.press(*[Keys.ARROW_RIGHT] * 3)  # the second move is a pass
    page.until(lambda: len(page.all("#tiles .face")) == 2)
    page.press(*[Keys.ARROW_LEFT] * 3)
    page.until(lambda: len(page.all(".chip")) == 7)
    assert not page.all("#tiles .face")
    assert page.texts(".chip.played")[0].startswith(game.record()["rounds"][0]["moves"][0])
