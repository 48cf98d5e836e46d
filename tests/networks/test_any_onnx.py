"""ONNX files that other programs wrote."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from domino_env import BatchGame, InvalidBot, Rules, load_bot
from domino_env.arena import compare
from domino_env.export.checking import inputs_of, sample_views
from domino_env.networks import onnx as reader


def linear_model(inputs, actions, *, batch="n", mask=TensorProto.INT8, name="observation"):
    random = np.random.default_rng(0)
    weights = {"w": random.normal(size=(inputs, actions)), "v": random.normal(size=(inputs, 1))}
    ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, inputs])]
    ports += [helper.make_tensor_value_info("mask", mask, [batch, actions])] if mask else []
    outputs = {"logits": "w", "value": "v"}
    graph = helper.make_graph(
        [helper.make_node("MatMul", [name, weight], [out]) for out, weight in outputs.items()],
        "linear",
        ports,
        [helper.make_tensor_value_info(out, TensorProto.FLOAT, None) for out in outputs],
        [numpy_helper.from_array(each.astype(np.float32), key) for key, each in weights.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


@pytest.mark.parametrize(
    ("preset", "version", "options"),
    [
        ("draw", 1, {}),
        ("draw", 2, {"mask": None}),
        ("mexican-train", 2, {"batch": 1, "mask": TensorProto.BOOL}),
    ],
)
def test_a_file_with_our_inputs_and_outputs_plays(tmp_path, preset, version, options):
    observations, masks = inputs_of(sample_views(Rules.preset(preset), 20), version)
    model, path = (
        linear_model(observations.shape[1], masks.shape[1], **options),
        tmp_path / "a.onnx",
    )
    logits = observations @ numpy_helper.to_array(model.graph.initializer[0])
    onnx.save(model, path, save_as_external_data=version == 2, location="a.onnx.data")
    bot = load_bot(path)
    assert bot.observation_version == version
    best = np.where(masks, logits, -np.inf).argmax(1)
    assert bot.choose_batch(observations, masks).tolist() == best.tolist()
    assert compare([path, "random"], preset, rounds=8, workers=1, progress=False).pairs[0].games
    with pytest.raises(InvalidBot, match="does not fit"):
        bot.check_fit(Rules.preset("cross"))


def test_a_file_with_a_state_starts_from_zeros_and_must_give_the_next(tmp_path):
    inputs = inputs_of(sample_views(Rules(), 2))
    model, path = linear_model(inputs[0].shape[1], 51), tmp_path / "a.onnx"
    model.graph.input.append(helper.make_tensor_value_info("state", TensorProto.FLOAT, ["n", 3]))
    onnx.save(model, path)
    with pytest.raises(InvalidBot, match="state and next_state if it has memory"):
        load_bot(path)
    model.graph.node.append(helper.make_node("Exp", ["state"], ["next_state"]))
    model.graph.output.append(helper.make_tensor_value_info("next_state", TensorProto.FLOAT, None))
    onnx.save(model, path)
    network = load_bot(path).network
    assert network.evaluate(*inputs, *network.first_states(2))[2].tolist() == [[1, 1, 1]] * 2


def test_a_file_that_names_its_features_is_given_them(tmp_path):
    rules, features = Rules.preset("draw"), ["hand", "history:6"]
    views, model = sample_views(rules, 20), linear_model(49 + 30, 51)
    observations = np.array([view.observation(features=features) for view in views])
    masks = np.array([view.action_mask() for view in views])
    logits = np.where(masks, observations @ numpy_helper.to_array(model.graph.initializer[0]), -1e9)
    vector = {"observation": observations[0], "mask": masks[0], "logits": logits[0]}
    description = {"format": 3, "rules": rules.to_dict(), "games": [rules.to_dict()]}
    description["test_vectors"] = [{name: each.tolist() for name, each in vector.items()}]

    def load(features):
        helper.set_model_props(
            model, {"domino_env": json.dumps(description | {"features": features})}
        )
        onnx.save(model, tmp_path / "a.onnx")
        return load_bot(tmp_path / "a.onnx")

    bot = load(features)
    assert [view.action(bot.choose(view)) for view in views] == logits.argmax(1).tolist()
    batch = BatchGame(rules, 4, 0)
    for _ in range(12):
        batch.step(batch.bot_actions(bot))
    view = batch.game(2).view(int(batch.turns[2]))
    assert batch.bot_actions(bot)[2] == view.action(bot.choose(view))
    assert compare([bot, "random"], rules, rounds=8, workers=1, progress=False).pairs[0].games
    with pytest.raises(InvalidBot, match="no feature 'feet'"):
        load(["feet"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "no game has its 10 inputs"), ({"name": "x"}, "rename"), ({"batch": 4}, "dynamic batch")],
)
def test_other_inputs_are_refused_with_the_fix(tmp_path, options, cause):
    onnx.save(linear_model(10, 51, **options), tmp_path / "a.onnx")
    with pytest.raises(InvalidBot, match=cause):
        load_bot(tmp_path / "a.onnx")


def test_a_loop_that_never_ends_is_stopped(tmp_path, monkeypatch):
    def scalar(name, kind):
        return helper.make_tensor_value_info(name, kind, [])

    carried = helper.make_tensor_value_info("kept", TensorProto.FLOAT, None)
    given = helper.make_tensor_value_info("given", TensorProto.FLOAT, None)
    body = helper.make_graph(
        [helper.make_node("Identity", *pair) for pair in ((["go"], ["on"]), (["given"], ["kept"]))],
        "for ever",
        [scalar("step", TensorProto.INT64), scalar("go", TensorProto.BOOL), given],
        [scalar("on", TensorProto.BOOL), carried],
    )
    model = linear_model(10, 51)
    model.graph.node[1].output[0] = "start"
    model.graph.initializer.append(numpy_helper.from_array(np.array(True), "yes"))
    model.graph.node.append(helper.make_node("Loop", ["", "yes", "start"], ["value"], body=body))
    onnx.save(model, tmp_path / "a.onnx")
    monkeypatch.setattr(reader, "_LOOP_SECONDS", 0.05)
    with pytest.raises(InvalidBot, match="its loop ran for over"):
        load_bot(tmp_path / "a.onnx")
