"""Each change of score is shown with its reason and its sum, and trains explain their marks."""

import re

import pytest
from table_page import can_play, on_a_short_phone, on_every_screen

MINUS = "\N{MINUS SIGN}"


def reckoning(page):
    return page.read("#reckoning li", "[...element.children].map((part) => part.textContent)")


@on_every_screen
def test_a_last_tile_that_scores_twice_is_added_up_in_full(page):
    def scores_twice(moment):
        return moment.round and moment.scored("ends") and moment.scored("pips")

    moment = page.skip_to(scores_twice, "all-fives", target=500)
    (ends,), (pips,) = moment.scored("ends"), moment.scored("pips")
    after, gain = moment.game.scores[ends["side"]], ends["points"] + pips["points"]
    between = after - pips["points"]
    assert page.texts(".change:not(:empty)") == [f"+{gain}"]
    (first, first_sum), (second, second_sum) = reckoning(page)
    assert f"scored {ends['points']} for ends of" in first
    assert f"for the pips left: {sum(pips['counted'])} from" in second
    assert first_sum == f"{after - gain} + {ends['points']} = {between}"
    assert second_sum == f"{between} + {pips['points']} = {after}"
    page.check_layout()


@on_every_screen
def test_a_hands_count_tells_of_the_double_blank_and_a_loser_hears_who_won(page):
    def lost_with_the_blank(moment):
        game = moment.game
        return game.over and game.winner and (0, 0) in game.results[0].hands[0]

    game = page.skip_to(lost_with_the_blank, "chicken-foot", 8, target=1, hand_size=3).game
    assert reckoning(page)[0][0] == "The 0-0 in your hand counts 50."
    assert reckoning(page)[1][1] == f"0 + {game.scores[0]} = {game.scores[0]}"
    assert page.texts("#headline") == [f"greedy {game.winner} won the match"]
    assert page.texts("#caption")[0].endswith(f"with the lowest score, {min(game.scores)}.")
    page.check_layout()


@pytest.mark.parametrize(
    ("preset", "weigh", "what"),
    [
        ("block-partnership", sum, "fewest pips"),
        ("cuban", min, "lightest hand"),
    ],
)
def test_a_blocked_round_says_why_its_winner_won(page, preset, weigh, what):
    def is_won_by_a_block(moment):
        last = moment.game.results[-1] if moment.is_counted else None
        return last and last.ending == "blocked" and last.winner is not None

    winner = "seat" if weigh is min else "side"
    moment = page.skip_to(is_won_by_a_block, preset, blocked_winner=winner, blocked_tie="draw")
    pips = moment.latest[-1]["pips"]
    least, most = sorted((weigh(pips[::2]), weigh(pips[1::2])))
    assert page.texts("#caption")[0].endswith(f"won it with the {what}, {least} against {most}.")


@on_a_short_phone
def test_points_that_would_pass_the_target_are_not_lost_in_silence(page):
    def overshot(moment):
        return not moment.is_counted and any(it["overshoot"] for it in moment.scored("ends"))

    (score,) = page.skip_to(overshot, "fives-and-threes").scored("ends")
    lost = rf"greedy lost the {score['overshoot']} for ends of .*{score['total']}, .*, because"
    assert re.search(f"{lost} that would pass 61", page.texts("#caption")[0])
    page.check_layout()


def test_threes_and_fives_are_counted_out_and_a_game_with_no_drawing_has_no_boneyard(page):
    def scores_fifteen(moment):
        return any(it["total"] == 15 and it["points"] for it in moment.scored("ends"))

    page.skip_to(lambda it: it.legal and scores_fifteen(it), "fives-and-threes")
    assert re.search(
        r"scored 8 .* = 15, which is 3 fives and also 5 threes\.", page.texts("#caption")[0]
    )
    assert "Boneyard" not in page.one("#facts").text
    page.skip_to(can_play, "draw")
    assert "Boneyard" in page.one("#facts").text


def test_a_pass_bonus_outlasts_the_next_move_and_is_in_the_rounds_count(page):
    def has_bonus(moment):
        events = (it for it in moment.game.events(0) if it["round"] == moment.round)
        bonuses = [it["side"] for it in events if it.get("reason") == "pass_bonus"]
        return bonuses == [1] and not moment.scored("pass_bonus")

    told = "The other team scored 25 for making everyone else pass."
    page.skip_to(lambda it: it.legal and has_bonus(it), "dominican")
    assert page.texts("#caption")[0].startswith(told)
    assert page.texts(".change:not(:empty)") == ["+25", "+25"]

    game = page.skip_to(
        lambda it: it.is_counted and not it.round and has_bonus(it), "dominican"
    ).game
    assert reckoning(page)[0] == [told, "0 + 25 = 25"]
    assert page.texts("#others .change")[0] == f"+{game.scores[1]}"


def test_a_forced_lead_is_called_what_it_is(page):
    for name, is_double in (("highest double", True), ("heaviest tile", False)):

        def must_lead(moment, is_double=is_double):
            is_opening = moment.legal and not moment.layout["tiles"]
            return is_opening and (len(set(moment.legal[0].split("-"))) == 1) == is_double

        (tile,) = page.skip_to(must_lead, "draw", hand_size=2).legal
        assert page.texts("#prompt") == [f"You must lead the {name}, {tile}."]


@on_a_short_phone
def test_the_sum_of_the_ends_shows_a_double_twice_and_a_tip_not_at_all(page):
    def has_both(moment):
        ends = moment.layout["ends"] if can_play(moment) else []
        return {0, 1, 2} <= {end["counts"] / end["number"] for end in ends if end["number"]}

    ends = page.skip_to(has_both, "all-fives").layout["ends"]
    terms, total = page.texts("#total")[0].removeprefix("Ends ").split(" = ")
    values = [
        int(term[0]) * (1 + term.endswith("2") * (len(term) > 1)) for term in terms.split(" + ")
    ]
    assert sum(values) == int(total) == sum(end["counts"] for end in ends)
    badges = page.read(".marker", "element.dataset.times?.slice(1) ?? '1'")
    assert [end["number"] * int(it) for end, it in zip(ends, badges, strict=True)] == [
        end["counts"] for end in ends
    ]
    page.check_layout()


def test_a_score_is_shown_as_it_happens(page):
    page.skip_to(lambda it: "6-4" in it.legal[:9] and not it.layout["tiles"], "all-fives", target=0)
    page.run("pace.append(new Option('', 1e6, true, true))")  # so that the bot does not reply
    page.one("#yours [aria-label='6-4']").click()
    page.one(".target").click()
    assert page.until(lambda: page.texts(".points")) == ["+10"]
    assert page.texts("#total") == ["Ends 4 + 6 = 10"]
    told = "You led 6-4. You scored 10 for ends of 4 + 6 = 10. greedy to move."
    assert page.texts("#caption") == [told]
    assert page.texts("#yours .tally > *") == ["+10", "10"]


@pytest.mark.parametrize(
    "preset", ["dominican", "jamaican", "cross-simple", "fives-and-threes", "mexican-train-short"]
)
def test_the_log_has_every_move_and_its_sums_lead_to_the_scores(page, preset):
    game = page.skip_to(lambda it: it.game.over or it.round == 5, preset).game
    page.press("l")
    assert len(page.all("#entries li")) == sum(len(it["moves"]) for it in game.record()["rounds"])
    totals, sums = [0] * game.rules.sides, []
    for score in (each for each in game.events(0) if each["type"] == "score"):
        before, points = totals[score["side"]], score["points"]
        totals[score["side"]] += points
        sums.append(f"{before} {MINUS if points < 0 else '+'} {abs(points)} = {before + points}")
    assert (page.texts("#entries .scoring b"), totals) == (sums, game.scores)
    assert not re.search(r"undefined|null|NaN|\b1 (pips|points)", page.one("#entries").text)


@on_every_screen
def test_trains_show_their_marks_and_a_double_to_cover(page):
    def stuck_at_a_double(moment):
        is_due = moment.legal and any(end["due"] for end in moment.layout["ends"])
        return is_due and moment.game.view(0).marked and not can_play(moment)

    marked = page.skip_to(stuck_at_a_double, "mexican-train", 8).game.view(0).marked
    names = {f"greedy {seat}marked" if seat else "Youmarked" for seat in marked}
    assert set(page.texts(".sign.marked")) == names
    assert page.texts("#key") == ["marked after a pass: open to all"]
    (number,) = page.texts(".marker.due")
    reason = f"The {number}-{number} on .* must be covered. You hold no {number}.*, so you must "
    assert re.match(reason, page.texts("#prompt")[0])
    assert all(re.match("played|drew|passed", deed) for deed in page.texts("#others .did"))
    page.check_layout()


@pytest.mark.parametrize(
    ("event", "told"),
    [
        ("mark", "greedy passed, which marks greedy's train: anyone may now play on it."),
        ("unmark", "on greedy's train, which takes its mark off"),
    ],
)
def test_a_mark_says_why_it_came_or_went(page, event, told):
    def is_the_bots(moment):
        return moment.legal and {"type": event, "round": 0, "seat": 1} in moment.latest

    page.skip_to(is_the_bots, "mexican-train", 2, target=1)
    assert told in page.texts("#caption")[0]
    assert page.texts("#others .did")[0].endswith(f"so {event}ed")


@on_a_short_phone
def test_a_first_turn_has_only_the_own_train_open_and_is_ended_by_hand(page):
    page.skip_to(can_play, "mexican-train", 2)
    assert page.texts(".sign.open") == ["You"]
    assert [label.split(" on ")[1] for label in page.labels(".marker.shut")] == [
        "greedy's train",
        "the public train",
    ]
    page.move()
    assert page.texts("#pass") == ["End turn"]
    page.check_layout()
    page.one("#pass").click()
    page.settled()
    assert not page.all(".sign.yours.marked")
    assert page.texts("#yours .name") == ["You"]
    assert page.one("#yours .did").get_attribute("textContent").startswith("played")
    assert "Public" in page.texts(".sign.open")
