"""The environments under the libraries' own rendering tools."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordVideo
from helpers import PRESETS
from moviepy import VideoFileClip
from pettingzoo.test import render_test
from test_gymnasium import ID, episode, make

import domino_env
from domino_env import Game


@pytest.mark.parametrize("preset", PRESETS)
def test_pettingzoos_render_test_passes(preset):
    render_test(lambda render_mode: domino_env.env(preset, render_mode=render_mode))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_frame_shows_the_learners_hand_and_no_other(mode):
    env = make(rules="block", seat=0, render_mode=mode)
    deal = Game("block", 0).record()["rounds"][0]["deal"]
    frames = []
    for tiles in (deal, deal[:7] + deal[:6:-1], deal[::-1]):
        env.reset(options={"deals": [tiles]})
        frames.append(env.render())
    assert np.array_equal(frames[0], frames[1])
    assert not np.array_equal(frames[0], frames[2])


def test_record_video_writes_a_frame_for_each_step(tmp_path):
    env = RecordVideo(gymnasium.make(ID, target=0, render_mode="rgb_array"), str(tmp_path / "v"))
    observations, _, _ = episode(env, 0)
    env.close()
    (path,) = (tmp_path / "v").glob("*.mp4")
    with VideoFileClip(path) as video:
        frames = list(video.iter_frames())
    assert len(frames) == len(observations)
    assert not np.array_equal(frames[0], frames[-1])
