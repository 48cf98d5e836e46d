"""JavaScript's `Game`."""

import dataclasses
import json
import random

from exporting import ask, outcome
from helpers import CASES, TABLES

from domino_env import Game, Rules

REPLAY = """({ rules, rounds }, { Game }) => {
  const game = new Game(rules, { deals: rounds.map((round) => round.deal) });
  const before = rounds.flatMap((round) => round.moves).map((move) => {
    const noted = [game.turn, game.legalMoves().sort(), ...game.scores];
    game.play(move);
    return noted;
  });
  const { scores, over, winner, results } = game;
  const record = JSON.stringify(game.record());
  const again = JSON.stringify(Game.fromRecord(JSON.parse(record)).record()) === record;
  const ends = results.map(({ hands, ...rest }) => rest);
  return { before, scores, over, winner, again, results: ends };
}"""
STATE = """(game) => {
  const { turn, over, winner, scores, results, ends, trains, marked, boneyard } = game;
  const seen = { position: game.position(1), hand: game.hand(0), record: game.record() };
  return { turn, over, winner, scores, results, ends, trains, marked, boneyard, ...seen };
}"""


def state(game):
    view = game.view(1)
    fields = {name: getattr(game, name) for name in ("turn", "over", "winner", "scores")}
    fields |= {name: getattr(view, name) for name in ("ends", "trains", "marked", "boneyard")}
    fields["results"] = [
        dataclasses.asdict(result) | {"hands": [list(map(str, hand)) for hand in result.hands]}
        for result in game.results
    ]
    fields |= {"position": view.to_dict(), "hand": list(map(str, game.hands[0]))}
    return json.loads(json.dumps(fields | {"record": game.record()}))


def test_every_case_replays(expert):
    answers = ask(expert, REPLAY, [case["record"] for case in CASES])
    for answer, case in zip(answers, CASES, strict=True):
        before = [[seat, sorted(legal.split()), *scores] for seat, legal, *scores in case["before"]]
        wanted = {name: case[name] for name in ("scores", "over", "winner", "results")}
        assert answer == wanted | {"before": before, "again": True}


def test_a_seed_deals_as_in_python_and_illegal_moves_have_pythons_causes(expert):
    rng, questions, wanted = random.Random(0), [], []
    for name, players in TABLES:
        rules, seed = Rules.preset(name, players), rng.getrandbits(rng.choice([4, 40, 64]))
        if rules.layout != "trains" and rng.random() < 0.3:
            rules = rules.replace(misplay="forced_pass")
        game, moves, made = Game(rules, seed), [], []
        for _ in range(120):
            halves = rng.sample(rng.choice([*game.hands[game.turn], (0, 9)]), 2)
            mark = rng.choice(["@0", "@1", "@m", ""] if rules.layout == "trains" else "    *!")
            tries = ["draw", "pass", *["{}-{}{}".format(*halves, mark)] * 6]
            moves.append(str(rng.choice(game.legal_moves() * 2 + tries)))
            made.append(outcome(lambda: str(game.play(moves[-1]))))  # noqa: B023
        questions.append([rules.to_dict(), str(seed), moves])
        wanted.append([made, state(game)])
    asked = f"""([rules, seed, moves], bot) => {{
      const game = new bot.Game(rules, {{ seed: seed < 2 ** 53 ? Number(seed) : BigInt(seed) }});
      const other = new bot.Game("five-up");  // which must not disturb it
      const made = moves.map((move) => other.legalMoves() && outcome(() => game.play(move)));
      return [made, ({STATE})(game)];
    }}"""
    for answer, each in zip(ask(expert, asked, questions), wanted, strict=True):
        assert answer == each


def test_a_bad_record_is_refused_with_pythons_cause(expert):
    record = next(case["record"] for case in CASES if len(case["record"]["rounds"]) > 2)
    first, second, *_ = record["rounds"]
    misplayed = next(case["record"] for case in CASES if "!" in json.dumps(case["record"]))
    blanks_last = [
        str(tile)
        for tile in sorted(
            Game("cross").record()["rounds"][0]["deal"], key=lambda tile: tile[0] == tile[2]
        )
    ]
    rounds = [
        [],
        [first | {"deal": first["deal"][1:]}],
        [first | {"deal": [first["deal"][1], *first["deal"][1:]]}],
        [first | {"moves": first["moves"][:3]}, second],
        [first | {"moves": first["moves"] + ["pass"]}],
        [first | {"moves": ["pass", "x"]}],
        [{"moves": []}],
    ]
    records = [record | {"rounds": each} for each in rounds] + [
        record | {"format": 2},
        record | {"rules": {"teams": True}},
        json.loads(json.dumps(misplayed).replace("!", "")),
        {"rules": {"preset": "cross"}, "rounds": [{"deal": blanks_last}]},
    ]
    answers = ask(expert, "(record, bot) => bot.Game.fromRecord(record).over", records)
    assert answers == [outcome(Game.from_record, each) for each in records]


def test_mistaken_arguments_are_named(expert):
    mistakes = {
        'new bot.Game("draw", { seed: -1 })': "seed must be a whole number",
        'new bot.Game("draw", { seed: 0.5 })': "seed must be a whole number",
        'new bot.Game("draw", { sed: 1 })': "unknown field 'sed'",
        'new bot.Game("draw", 1)': "expected an object",
        'new bot.Game("drow")': "unknown preset 'drow': did you mean 'draw'?",
        "new bot.Game().hand(2)": "seat must be a whole number, from 0 to 1",
        "new bot.Game().position()": "seat must be a whole number",
        "new bot.Game().play({ x: 1n })": "is not a move",
    }
    answers = ask(expert, "(code, bot) => eval(code)", list(mistakes))
    for answer, cause in zip(answers, mistakes.values(), strict=True):
        assert cause in answer["message"]


def test_memory_does_not_grow_over_a_hundred_thousand_games(expert):
    asked = """(_, { Game }) => {
      const { Instance } = WebAssembly;
      let memory;
      WebAssembly.Instance = function (module) {
        const instance = new Instance(module);
        return (memory = instance.exports.memory), instance;
      };
      return [1000, 100_000].map((games) => {
        for (let seed = 0; seed < games; seed++) {
          const game = new Game({ max_pip: 2, hand_size: 2, target: 0 }, { seed });
          while (!game.over) game.play(game.legalMoves()[0]);
        }
        gc();
        return [memory.buffer.byteLength, process.memoryUsage().heapUsed];
      });
    }"""
    ((before, after),) = ask(expert, asked)
    assert after[0] == before[0]
    assert after[1] < before[1] + 1e6
