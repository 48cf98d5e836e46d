"""Learning from a round that has been played."""

import json

from selenium.webdriver import Keys

from domino_env import Game, Move
from domino_env.render.replay import Replay


def mistakes_in(page, record):
    """The cost, the step and the analysis of each of seat 0's mistakes in round 1, worst first."""
    replay, found = Replay(record), []
    for step, (move, (_, view)) in enumerate(zip(replay.moves(1), replay.steps(1), strict=False)):
        if view.seat == 0 and len(view.legal_moves()) > 1:
            analysis = page.api.post("analyse", json=view.to_dict()).json()
            if (verdict := analysis["moves"][str(move)])["cost_ci"][0] > 0:
                found.append((verdict["cost"], step, analysis["best"]))
    return sorted(found, key=lambda mistake: -mistake[0])


def test_the_worst_mistake_comes_first_and_a_click_shows_the_table_before_it(page):
    def has_mistakes(game):
        if game["waits_for"] != "nobody":
            return False
        return len(mistakes_in(page, page.api.get(f"games/{game['id']}/record").json())) > 1

    page.skip_to(has_mistakes, {"preset": "all-fives", "target": 0}, [None, "greedy"])
    record, laid = page.record(), page.read("#tiles > g", "element.style.translate")
    mistakes = mistakes_in(page, record)
    page.click("#learn")
    page.until(lambda: page.all("#lessons[aria-busy=false]"))
    assert page.texts("#mistakes b") == [
        f"\N{MINUS SIGN}{cost:.1f} points" for cost, *_ in mistakes
    ]

    (_, step, best), replay = mistakes[0], Replay(record)
    page.click("#mistakes button")
    page.until(lambda: page.all(".chip.wrong"))
    before = replay.scene_at(1, step)
    assert page.read("#tiles > g", "element.style.translate") == laid[: len(before.layout.tiles)]
    assert page.labels("#yours .tile") == list(map(str, before.hands[0]))
    assert page.labels("#yours .wrong .tile") == [str(replay.moves(1)[step].tile)]
    assert page.labels("#yours .best .tile") == [str(Move.parse(best).tile)]
    assert page.texts("#mistakes .better")[0].startswith(f"Better: {Move.parse(best).tile}")
    assert page.texts(".name") == ["greedy", "You"]
    page.check_layout()

    assert not page.labels("#others .face-up")
    page.one("#reveal").click()
    page.until(lambda: page.labels("#others .face-up .tile") == list(map(str, before.hands[1])))
    page.one("#close").click()
    page.until(lambda: page.texts("#again"))


def test_stepping_through_a_saved_record(page, tmp_path):
    game = Game("block", seed=3)
    for _ in range(3):
        game.play(game.legal_moves()[0])
    (tmp_path / "bad.json").write_text("{}")
    (tmp_path / "good.json").write_text(json.dumps(game.record()), encoding="utf-16")
    page.expected_refusal = 400
    page.one("#cancel").click()
    page.one("#file").send_keys(str(tmp_path / "bad.json"))
    assert "bad.json: the field 'rules'" in page.until(lambda: page.one("#problem").text)

    page.one("#file").send_keys(str(tmp_path / "good.json"))
    page.until(lambda: page.one("#on").is_displayed())
    page.press(*[Keys.ARROW_RIGHT] * 3)  # the second move is a pass
    page.until(lambda: len(page.all("#tiles .face")) == 2)
    page.press(*[Keys.ARROW_LEFT] * 3)
    page.until(lambda: len(page.all(".chip")) == 7)
    assert not page.all("#tiles .face")
    assert page.texts(".chip.played")[0].startswith(game.record()["rounds"][0]["moves"][0])
