"""Whatever a reader is given, it succeeds or raises one of our own errors."""

import copy
import json

import safetensors.numpy
from helpers import CASES, DATA
from hypothesis import given
from hypothesis import strategies as st
from starts import STARTS

from domino_env import DominoError, Game, Move, PlayerView, Rules, load_bot
from domino_env._util.parsing import decode, parse
from domino_env.learn import TrainingConfig
from domino_env.networks.files import parse_safetensors

moves = st.from_regex(r"\[?1?[0-9][-| ,]1?[0-9]\]?\*?!?|draw|pass", fullmatch=True)
words = st.sampled_from(["cross", "free", "highest", "spinner", "true", "nan", "1e999", "\0", "²"])
numbers = st.integers(-2, 14) | st.integers() | st.just(10**400) | st.floats()
junk = st.recursive(
    moves | words | numbers | st.none() | st.booleans() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
BOT = (DATA / "formats" / "bot-1.safetensors").read_bytes()


def accepted(read, *arguments, **keywords):
    """What `read` gives, or None if it refuses. Whatever it accepts must then work."""
    try:
        return read(*arguments, **keywords)
    except DominoError:
        return None


@st.composite
def mangled(draw, originals):
    """One of `originals`, with one value somewhere inside it replaced, removed or repeated."""
    whole = holder = copy.deepcopy(draw(originals))
    while True:
        key = draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 4)):
            holder = holder[key]
            continue
        damage = draw(st.integers(0, 4))
        if damage == 0:
            del holder[key]
        elif damage == 1 and isinstance(holder, list):
            holder.append(holder[key])
        else:
            holder[key] = draw(junk)
        return whole


records = st.sampled_from([case["record"] for case in CASES])


@st.composite
def positions(draw):
    record = draw(records)
    first = record["rounds"][0]
    start = {"deal": first["deal"], "moves": first["moves"][: draw(st.integers(0, 30))]}
    game = Game.from_record(record | {"rounds": [start]}, seed=0)
    return game.view(game.turn).to_dict()


@given(st.lists(junk | moves, max_size=30), records)
def test_moves(written, record):
    game = Game(Rules(**record["rules"]), 0)
    for move in written:
        if parsed := accepted(Move.parse, move):
            assert Move.parse(str(parsed)) == parsed
        before = game.record()
        if accepted(game.play, move) is None:
            assert game.record() == before
        if not game.over:
            game.play(game.legal_moves()[0])
    assert Game.from_record(game.record()).scores == game.scores


@given(st.lists(mangled(records), min_size=3, max_size=3))
def test_records(damaged):
    for record in damaged:
        if game := accepted(Game.from_record, record, seed=0):
            assert bool(game.legal_moves()) != game.over
            assert Game.from_record(game.record()).record() == game.record()


@given(st.lists(mangled(positions() | st.sampled_from([*STARTS.values()])), min_size=6, max_size=6))
def test_positions(damaged):
    for position in damaged:
        if view := accepted(PlayerView.from_dict, position):
            assert PlayerView.from_dict(view.to_dict()) == view
            assert 0 <= view.observation().min() <= view.observation().max() <= 4
            for spec in ("expert", "heuristic", "search:rollouts=4"):
                # A bot refuses just when the seat has no move.
                move = accepted(load_bot(spec, 0).choose, view)
                assert move in (view.legal_moves() or [None])


@given(mangled(st.just(json.loads(json.dumps(TrainingConfig().to_dict())))))
def test_configs(config):
    if read := accepted(TrainingConfig.from_dict, config):
        assert TrainingConfig.from_dict(read.to_dict()) == read


@given(st.binary(max_size=30) | st.text('[]{}"=.a1\n ', max_size=30).map(str.encode), st.booleans())
def test_text(data, toml):
    if rules := accepted(lambda: Rules.from_dict(parse(decode(data), toml=toml))):
        assert Rules.from_dict(rules.to_dict()) == rules


def play_with(path):
    if bot := accepted(load_bot, path):
        game = Game("block", 0)
        assert bot.choose(game.view(game.turn)) in game.legal_moves()


@given(place=st.integers(0, 4000), patch=st.binary(min_size=1, max_size=4))
def test_bot_file_bytes(tmp_path_factory, place, patch):
    path = tmp_path_factory.getbasetemp() / "fuzzed.safetensors"
    path.write_bytes(BOT[:place] + patch + BOT[place + len(patch) :])
    play_with(path)


@given(metadata=mangled(st.just({k: json.loads(v) for k, v in parse_safetensors(BOT)[1].items()})))
def test_bot_file_metadata(tmp_path_factory, metadata):
    path = tmp_path_factory.getbasetemp() / "fuzzed.safetensors"
    texts = {name: json.dumps(value) for name, value in metadata.items()}
    safetensors.numpy.save_file(parse_safetensors(BOT)[0], path, texts)
    play_with(path)
