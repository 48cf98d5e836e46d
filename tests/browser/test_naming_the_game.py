"""The heading, the rules and the form's refusals tell the game that was chosen."""

import re

from helpers import PRESETS, mixed_rules
from table_page import on_a_short_phone, on_every_screen

from domino_env import Game, Rules
from domino_env.rules.wording import how_to_play

MODULES = """const [done] = [...arguments].slice(-1);
const names = ["catalogue", "rules", "house", "bot/bot"];
const load = (name) => import(new URL(`${name}.js`, document.scripts[0].src));
Promise.all(names.map(load)).then((all) => done((%s)(Object.assign({}, ...all), ...arguments)));"""
# For each single change that the form offers: whether it is listed, or else why it is refused,
# and any control that the refusal names and does not show.
EVERY_CHANGE = """({ catalogue, Game, houseRules, pointOut, showHouse, ...words }) => {
  const { applies, houseRulesOf, inPlayersWords, quotedLabel, usualRules } = words;
  const [listed, refusals] = [[], {}];
  for (const [preset, { players }] of Object.entries(catalogue.presets)) {
    const usual = usualRules(preset, players);
    for (const [name, { limits, choices, offered }] of Object.entries(catalogue.options)) {
      for (const value of choices ?? [limits[0], limits[0] + 3, limits[1] ?? 40]) {
        if (!offered || value === usual[name] || !applies(name, usual)) continue;
        const rules = houseRules(usual, { [name]: value });
        try {
          listed.push(houseRulesOf(preset, new Game(rules).rules).includes(name));
        } catch ({ message }) {
          document.getElementById("house-rules").open = false;
          showHouse(usual, { [name]: value });
          const told = pointOut(inPlayersWords(message), rules);
          const isLost = (it) => told.includes(quotedLabel(it.name)) && !it.checkVisibility();
          const lost = [...house.querySelectorAll("[name]")].filter(isLost);
          refusals[told] = [...(refusals[told] ?? []), ...lost.map((it) => it.name)];
        }
      }
    }
  }
  return [listed, refusals];
}"""
HOW_TO_PLAY = "({ howToPlay }, games) => games.map(howToPlay)"


def house_rules(page):
    page.one("#heading").click()
    return page.texts("#rules-title"), page.texts("#departures b")


@on_every_screen
def test_a_game_keeps_its_name_and_its_house_rules_are_marked(page):
    page.fill("cross", 4, next_lead="highest", blocked_score="minus_own")
    page.one("#start").click()
    page.settled()
    changes = ["Later leads: highest", "A block scores: minus own"]
    assert page.texts("#title") == ["Cross"]
    assert page.one("#variant").text.startswith("2 house rules")
    page.check_layout()
    assert house_rules(page) == (["How to play Cross"], changes)
    assert "All four sides of the first double" in page.one("#clauses").text
    assert page.texts("#clauses mark") == [
        "In later rounds, whoever holds the highest double leads.",
        "The winner of a blocked round scores the opponents' pips, less their own.",
    ]
    assert "seat 0" not in page.one("#clauses").text


def test_the_page_words_the_rules_as_python_does(page):
    games = [*map(Rules.preset, PRESETS), *mixed_rules(40)]
    told = page.browser.execute_async_script(MODULES % HOW_TO_PLAY, [it.to_dict() for it in games])
    assert list(map(dict, told)) == list(map(how_to_play, games))


def test_a_download_is_reviewed_under_the_name_that_it_was_played_under(page, tmp_path):
    page.skip_to(lambda it: it.is_counted, "draw-us", 2, first_lead="first_seat")
    page.open_record(tmp_path / "mine.json", page.download())
    page.until(lambda: page.texts("#on"))
    assert house_rules(page) == (["How to play Draw US"], ["First lead: first seat"])


def test_a_record_that_names_no_game_gets_the_nearest(page, tmp_path):
    page.open_record(tmp_path / "it.json", Game(Rules.preset("five-up", target=70)).record())
    page.until(lambda: page.texts("#on"))
    assert house_rules(page) == (["How to play Five Up"], ["Points or rounds: 70"])


def test_every_single_change_is_listed_or_refused_in_a_players_words(new_page):
    listed, refusals = new_page.browser.execute_async_script(MODULES % EVERY_CHANGE)
    assert len(listed) > 500
    assert all(listed)
    assert len(refusals) > 10
    assert {told: lost for told, lost in refusals.items() if lost} == {}
    assert [each for each in refusals if re.search(r"_|=|true|false|undefined|^[a-z]", each)] == []


@on_a_short_phone
def test_a_refusal_stays_until_the_form_is_changed(page):
    page.fill("draw", 2, hand_size=20)
    page.one("#start").click()
    assert "lower “Tiles in a hand” or raise “Highest number”" in page.until(
        lambda: page.one("#refusal").text
    )
    page.set("hand_size", 5)
    assert not page.texts("#refusal")


def test_a_refusal_says_how_to_reach_a_control_that_does_not_apply_yet(page):
    page.fill("draw", 2, layout="trains")
    page.one("#start").click()
    told = page.until(lambda: page.one("#refusal").text)
    assert "“Start from an engine” needs “First lead” set to first seat and “Later leads”" in told
    page.set("first_lead", "first_seat")
    page.set("next_lead", "rotate")
    page.set("engine", "true")
    page.one("#start").click()
    page.settled()
    assert page.game().rules.layout == "trains"


def test_the_form_shows_the_seats_that_it_will_deal_to(page):
    def shown():
        return page.read("#level, #lineup select", "element.selectedOptions[0].text")

    page.fill("draw", 3, "casual")
    page.one("#seating summary").click()
    page.select("seat-0", "club")
    page.select("seat-1", "random")
    page.reload()
    page.until(lambda: page.all("#setup[open]"))
    assert shown() == ["a mix", "Watch club", "random", "casual"]
    assert page.texts("#watched, #start") == ["club plays for you", "Deal and watch"]
    page.select("size", 2)
    assert shown() == ["random", "Watch club", "random"]


def test_the_form_says_which_rules_a_change_takes_with_it(page):
    page.fill("dominican", 4, draw="forced")
    assert page.texts("#dropped, #changed") == [
        "2 changed",
        "Your changes also bring “Pass bonus: 0”.",
    ]
