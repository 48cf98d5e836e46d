"""JavaScript's `Game`."""

import dataclasses
import json
import random

from exporting import ask, outcome
from helpers import CASES, TABLES, mixed_rules

from domino_env import Game, PlayerView, Rules
from domino_env.bots import sample_games
from domino_env.export.checking import sample_views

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
  Object.assign(seen, { events: game.events(1), layout: game.layout(), first: game.layout(0) });
  Object.assign(seen, { snapshot: game.snapshot(0), sizes: game.handSizes, moves: game.moves });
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
    fields |= {"events": game.events(1), "layout": game.layout(), "first": game.layout(0)}
    fields |= {"snapshot": game.view(0).snapshot(), "sizes": view.hand_sizes}
    fields["moves"] = game.record()["rounds"][-1]["moves"]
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


def test_moves_and_undos_go_as_in_python_under_any_rules(expert):
    rng, questions, wanted = random.Random(0), [], []
    for seed, rules in enumerate(mixed_rules(60)):
        game, steps, made = Game(rules, seed), [], []
        for _ in range(rng.randrange(150)):
            move = None if game.over or rng.random() < 0.2 else str(rng.choice(game.legal_moves()))
            steps.append(move)
            made.append(outcome(lambda: str(game.play(move) if move else game.undo())))  # noqa: B023
        questions.append([rules.to_dict(), seed, steps])
        wanted.append([made, state(game), list(game.view(0).movers)])
    asked = f"""([rules, seed, steps], bot) => {{
      let game = new bot.Game(rules, {{ seed }});
      const made = steps.map((move) => {{
        const old = game;
        game = game.copy();
        if (!old.over) old.play(old.legalMoves()[0]);  // which must not disturb the copy
        return outcome(() => (move ? game.play(move) : game.undo()));
      }});
      return [made, ({STATE})(game), game.movers];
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
        record | {"format": 4},
        record | {"start": {"scores": [0], "round": 0, "due": None}},
        record | {"start": {"scores": [], "round": 0}},
        record | {"rules": {"teams": True}},
        json.loads(json.dumps(misplayed).replace("!", "")),
        {"rules": {"preset": "cross"}, "rounds": [{"deal": blanks_last}]},
    ]
    answers = ask(expert, "(record, bot) => bot.Game.fromRecord(record).over", records)
    assert answers == [outcome(Game.from_record, each) for each in records]


def test_a_match_restored_with_its_seed_goes_on_as_if_it_had_never_stopped(expert):
    asked = """(rules, { Game }) => {
      const game = new Game(rules, { seed: 7 });
      let restored = game;
      for (let step = 0; step < 400 && !game.over; step++) {
        const saved = JSON.stringify(restored);
        if (step % 25 === 0) restored = Game.fromRecord(JSON.parse(saved), { seed: 7 });
        restored.play(game.play(game.legalMoves()[0]));
      }
      return [game, restored];
    }"""
    voids = {"preset": "cross", "hand_size": 2, "next_lead": "rotate", "target": 1000}
    for game, restored in ask(expert, asked, [{"target": 1000}, voids, "mexican-train"]):
        assert restored == game
        assert len(game["rounds"]) > 2


def test_a_record_that_starts_in_mid_match_goes_on_as_in_python(expert):
    asked = f"""(record, {{ Game }}) => {{
      const game = Game.fromRecord(record, {{ seed: 7 }});
      for (let step = 0; step < 150 && !game.over; step++) game.play(game.legalMoves()[0]);
      return ({STATE})(game);
    }}"""
    names = "draw", "cross", "all-fives", "dominican", "mexican-train"
    views = [sample_views(Rules.preset(name), 60)[-1] for name in names]
    records = [sample_games(view, seed=0)[0].record() for view in views]
    snapshots = [PlayerView.from_dict(view.snapshot()) for view in views]
    records += [sample_games(view, seed=0)[0].record() for view in snapshots]
    assert sum("start" in record for record in records) > 3
    for answer, record in zip(ask(expert, asked, records), records, strict=True):
        game = Game.from_record(record, 7)
        for _ in range(150):
            if not game.over:
                game.play(game.legal_moves()[0])
        assert answer == state(game)


def test_a_game_works_inside_a_proxy_and_tells_it_of_each_move(expert):
    asked = f"""(_, {{ Game }}) => {{
      let changes = 0;
      const watched = (it) => (it && typeof it === "object" ? new Proxy(it, traps) : it);
      const traps = {{
        get: (...where) => watched(Reflect.get(...where)),
        set: (...where) => ++changes && Reflect.set(...where),
      }};
      const game = watched(new Game("draw", {{ seed: 1 }}));
      for (let step = 0; step < 30; step++) game.play(game.legalMoves()[0]);
      structuredClone(game.position(0));  // as posting it to a worker does
      return [changes, ({STATE})(game)];
    }}"""
    game = Game("draw", 1)
    for _ in range(30):
        game.play(game.legal_moves()[0])
    assert ask(expert, asked) == [[30, state(game)]]


def test_no_call_compiles_since_a_cloudflare_worker_forbids_it(expert):
    asked = """(_, { Game, choose }) => {
      WebAssembly.Module = WebAssembly.compile = WebAssembly.instantiate = undefined;
      const game = new Game("draw", { seed: 1 });
      return choose(game.position(game.turn));
    }"""
    assert ask(expert, asked) == list(map(str, Game("draw", 1).legal_moves()))


def test_mistaken_arguments_are_named(expert):
    mistakes = {
        'new bot.Game("draw", { seed: -1 })': "seed must be a whole number",
        'new bot.Game("draw", { seed: 0.5 })': "seed must be a whole number",
        'new bot.Game("draw", { sed: 1 })': "unknown option 'sed'",
        'new bot.Game("draw", 1)': "as in { seed, deals }, not 1",
        'new bot.Game("drow")': "unknown preset 'drow': choose from",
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


def test_a_copy_keeps_its_past_when_the_original_goes_back(expert):
    asked = """(_, { Game }) => {
      const game = new Game("draw", { seed: 1 });
      while (game.results.length < 2) game.play(game.legalMoves()[0]);
      const [twin, before] = [game.copy(), JSON.stringify([game, game.events(0)])];
      while (game.results.length) game.undo();
      game.play(game.legalMoves().at(-1));
      return [before, JSON.stringify([twin, twin.events(0)])];
    }"""
    ((before, after),) = ask(expert, asked)
    assert before == after
