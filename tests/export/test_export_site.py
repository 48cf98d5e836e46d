"""What `export --format site` writes. The browser's tests play on it."""

import json

from helpers import run


def catalogue_in(folder):
    return json.loads(
        next(folder.glob("table-*/catalogue.js")).read_text().partition(" = ")[2].rstrip(";\n")
    )


def export(capsys, folder, *games):
    rules = [f"--rules={game}" for game in games]
    return run(capsys, "export", "casual", *rules, "--format", "site", "--out", folder)


def test_a_site_offers_its_games_and_holds_only_their_networks(capsys, tmp_path):
    status, out, _ = export(capsys, tmp_path, "dominican", "mexican-train")
    catalogue = catalogue_in(tmp_path)
    assert (status, "http.server" in out, catalogue["opponent"]) == (0, True, "casual")
    offered = [name for name, preset in catalogue["presets"].items() if preset["offered"]]
    assert offered == ["dominican", "mexican-train"]
    assert len(list(tmp_path.rglob("*.bin"))) == 2
    assert not list(tmp_path.rglob("*.mjs"))

    (tmp_path / "bot" / "notes.txt").write_text("mine")
    export(capsys, tmp_path, "draw")
    assert len(list(tmp_path.rglob("*.bin"))) == 1
    assert len(list(tmp_path.glob("table-*"))) == 1
    assert (tmp_path / "bot" / "notes.txt").read_text() == "mine"


def test_a_site_replaces_no_file_of_the_users(capsys, tmp_path):
    (tmp_path / "offline.js").write_text("mine")
    status, _, err = export(capsys, tmp_path, "draw")
    assert (status, "has a offline.js of its own" in err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["offline.js"]
