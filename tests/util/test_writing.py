import os
import stat

import pytest

from domino_env import DominoError
from domino_env._util.files import check_writable, write_atomically


def write(path, text="new"):
    check_writable(path)
    write_atomically(path, text)


def test_a_check_leaves_nothing_behind(tmp_path):
    (tmp_path / "old").write_text("old")
    for name in ("old", "new", "new/deep/file"):
        check_writable(tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "old")]


@pytest.mark.parametrize("attempt", [check_writable, lambda path: write_atomically(path, "")])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "it is a folder"),
        ("file/inside", "Not a directory"),
        ("new/" + "x" * 300, "too long"),
        ("loop", "symbolic links"),
        ("nul\0", "null"),
    ],
    ids=["folder", "under a file", "long", "loop", "null"],
)
def test_the_check_refuses_what_writing_would(tmp_path, attempt, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(DominoError, match=f"cannot write .*{cause}"):
        attempt(tmp_path / name)
    assert not list(tmp_path.rglob("*.part"))


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    (tmp_path / "kept").write_text("old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # a mode would not stop root
    with pytest.raises(DominoError, match="read-only"):
        write_atomically(tmp_path / "kept", "new")
    assert (tmp_path / "kept").read_text() == "old"


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_a_link(tmp_path, exists):
    if exists:
        write(tmp_path / "far" / "file", "old")
    (tmp_path / "link").symlink_to("far/file")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "far" / "file").read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o755])
def test_a_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "file"
    path.touch()
    path.chmod(mode)
    write(path)
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "new")


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "file")
    assert (tmp_path / "file").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    check_writable(path)  # with no reader yet
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(path, "new")
        assert reader.read() == "new"
    assert path.is_fifo()


def test_a_device_is_written_into():
    screen, terminal = os.openpty()
    write(os.ttyname(terminal))
    assert os.read(screen, 10) == b"new"
    os.close(screen)
    os.close(terminal)


def test_standard_output_is_added_to_even_if_it_is_a_file(capfd, tmp_path):
    (tmp_path / "out").symlink_to("/dev/fd/1")
    os.write(1, b"before ")
    write(tmp_path / "out")
    os.write(1, b" after")
    assert capfd.readouterr().out == "before new after"


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    write(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
