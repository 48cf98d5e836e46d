"""The heading, the rules and the form's refusals tell the game that was chosen."""

import re

from table_page import on_a_short_phone, on_every_screen

from domino_env import Game, Rules

# For each single change that the form offers: whether it is listed, or else why it is refused.
EVERY_CHANGE = """const done = arguments[0];
Promise.all(["catalogue", "rules", "house", "bot/bot"].map((name) => import(`./${name}.js`))).then(
  ([{ catalogue }, words, { houseRules }, { Game }]) => {
    const { applies, clauses, inPlayersWords, setting, usualRules } = words;
    const [listed, refusals] = [[], new Set()];
    for (const [preset, { players }] of Object.entries(catalogue.presets)) {
      const usual = usualRules(preset, players);
      for (const [name, { limits, choices, offered }] of Object.entries(catalogue.options)) {
        for (const value of choices ?? [limits[0], limits[0] + 3, limits[1] ?? 40]) {
          if (!offered || value === usual[name] || !applies(name, usual)) continue;
          try {
            const { rules } = new Game(houseRules(usual, { [name]: value }));
            const marked = clauses(preset, rules).filter((clause) => clause.usual !== null);
            listed.push(marked.some((it) => it.setting === setting(name, { [name]: value })));
          } catch (error) {
            refusals.add(inPlayersWords(error.message));
          }
        }
      }
    }
    done([listed, [...refusals]]);
  });"""


def house_rules(page):
    page.one("#heading").click()
    return page.texts("#rules-title"), page.texts("#clauses .changed b")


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
    assert "Layout: cross" in page.texts("#clauses b")
    assert "seat 0" not in page.one("#clauses").text


def test_a_download_is_reviewed_under_the_name_that_it_was_played_under(page, tmp_path):
    page.skip_to(lambda it: it.is_counted, "draw-us", 2, first_lead="first_seat")
    page.open_record(tmp_path / "mine.json", page.download())
    page.until(lambda: page.texts("#on"))
    assert house_rules(page) == (["How to play Draw US"], ["First lead: first seat"])


def test_a_record_that_names_no_game_gets_the_nearest(page, tmp_path):
    page.open_record(tmp_path / "it.json", Game(Rules.preset("five-up", target=70)).record())
    page.until(lambda: page.texts("#on"))
    assert house_rules(page) == (["How to play Five Up"], ["Points or rounds: 70"])


def test_every_single_change_is_listed_or_refused_in_a_players_words(page):
    listed, refusals = page.browser.execute_async_script(EVERY_CHANGE)
    assert len(listed) > 500
    assert all(listed)
    assert len(refusals) > 10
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


def test_the_form_says_which_rules_a_change_takes_with_it(page):
    page.fill("dominican", 4, draw="forced")
    assert page.texts("#dropped, #changed") == [
        "2 changed",
        "Your changes also bring “Pass bonus: 0”.",
    ]
