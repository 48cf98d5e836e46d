"""A command refuses an output that it could not write before it looks at anything else."""

import pytest
from helpers import run


@pytest.mark.parametrize(
    "arguments",
    [
        "play no_such_bot --record file/game.json",
        "replay no_such_record.json --gif file/game.gif",
        "export no_such_bot --format js --out file/bot",
        "export no_such_bot --format site --out file/site",
        "export no_such_bot --format onnx --out file/bot.onnx",
        "export no_such_bot --format onnx --out folder.onnx",
        "convert no_such_model.zip --out file/bot.safetensors",
    ],
)
def test_outputs_are_checked_first(capsys, monkeypatch, tmp_path, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder.onnx.json").mkdir()
    status, _, err = run(capsys, *arguments.split())
    assert (status, "cannot write" in err) == (2, True)
    assert len(list(tmp_path.rglob("*"))) == 2
