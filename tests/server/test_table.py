"""What the table's page is sent."""

import json

import pytest
from helpers import TABLES

from domino_env import DominoError, Game, InvalidBot, Rules, load_bot
from domino_env.play.session import Session
from domino_env.server import review
from domino_env.server.catalogue import describe_catalogue
from domino_env.server.display import describe_session, title_of
from domino_env.server.roster import Roster


class LinesOnly:
    def check_fit(self, rules):
        if rules.layout != "line":
            raise InvalidBot("it plays only lines")


def play_round(session):
    """Yield what the page is sent at each move. The person takes the last of equal ends."""
    while True:
        yield (game := describe_session("key", session, []))
        if game["waits_for"] == "bot":
            session.play(session.mover().legal_moves()[0])
        elif game["waits_for"] == "you":
            option = game["legal"][0]
            session.play(option["move"], *option["ends"][-1:])
        else:
            return


def test_the_catalogue_offers_every_table_with_the_bots_that_play_it():
    levels = ["beginner", "casual", "club", "expert", "master"]
    bots = dict.fromkeys(["greedy", *reversed(levels)], load_bot("greedy"))
    catalogue = describe_catalogue(Roster(bots))
    presets = catalogue["presets"]
    assert [(name, size) for name in presets for size in presets[name]["tables"]] == TABLES
    assert (catalogue["opponent"], catalogue["kinds"]["Levels, easiest first"]) == (
        "casual",
        levels,
    )

    catalogue = describe_catalogue(Roster({"mine": LinesOnly(), "greedy": bots["greedy"]}))
    offered = [catalogue["presets"][name]["tables"][2]["bots"] for name in ("draw", "cross")]
    assert (catalogue["opponent"], offered) == ("mine", [["mine", "greedy"], ["greedy"]])


@pytest.mark.parametrize(("preset", "players"), dict(TABLES).items())
def test_every_move_on_offer_has_an_end_on_the_table(preset, players):
    session = Session(Rules.preset(preset, players), [None] + ["bot"] * (players - 1), 0)
    for game in play_round(session):
        ends = {end["id"] for end in game["scene"]["ends"]}
        for option in game["legal"]:
            assert set(option["ends"]) <= ends
            assert bool(option["ends"]) == bool(option["tile"] and ends)
        assert bool(game["prompt"]) == (game["waits_for"] == "you")
    assert game["scene"]["game"] == title_of(preset)
    assert game["headline"].endswith("won the round")


def test_a_review_shows_each_round_as_it_was_played():
    session = Session(Rules.preset("cross-branching", target=1000), [None, "bot"], 0)
    list(play_round(session))
    session.deal()
    states = list(play_round(session))
    opened = review.review_of_session(session)
    assert (opened["round"], opened["lengths"][1]) == (2, len(states) - 1)
    match = json.loads(json.dumps(opened["match"]))
    for step in (*range(0, len(states), 5), len(states) - 1):
        scene, seen = review.describe_step(match, 2, step, 0)["scene"], states[step]["scene"]
        assert scene | {"seats": scene["seats"][0]} == seen | {"seats": seen["seats"][0]}
    unaimed = review.describe_step(match | {"aims": []}, 2, len(states) - 1, 0)["scene"]
    assert unaimed["tiles"] != scene["tiles"]
    choices = [step for step, game in enumerate(states) if len(game["legal"]) > 1]
    assert [each["step"] for each in review.describe_decisions(match, 2, 0)] == choices


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"names": ["one"]}, "each of the 2 seats"),
        ({"aims": [[[1]]]}, "aims"),
        ({"aims": 5}, "aims"),
    ],
)
def test_a_damaged_match_is_refused(damage, cause):
    match = review.review_of_record(Game(seed=0).record())["match"] | {"names": ["a", "b"]}
    with pytest.raises(DominoError, match=cause):
        review.describe_step(match | damage, 1, 0, 0)
