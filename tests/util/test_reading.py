import json
import os
import threading
import tomllib
import zipfile
from importlib import resources

import pytest
from helpers import DATA

from domino_env import DominoError
from domino_env._util.files import shipped
from domino_env._util.parsing import decode, parse
from domino_env.networks.files import BotFile

DOTS = "a." * 40


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_every_documented_encoding_and_line_end(encoding, mark):
    assert decode(f"{mark}# règle\r\na\rb\n".encode(encoding)) == "# règle\na\nb\n"


@pytest.mark.parametrize("data", ["# règle".encode("cp1252"), "a = 1".encode("utf-16")[:-1]])
def test_other_bytes_are_refused_with_the_fix(data):
    with pytest.raises(DominoError, match="save it as UTF-8"):
        decode(data)


@pytest.mark.parametrize(
    ("text", "toml", "quoted"),
    [
        ("format = 1\nplayers =\xa03\n", True, r"'\xa03'"),
        ("```toml\nplayers = 3\n```", True, "'```toml'"),
        ('{"format": 1,\n \u201cseat": 0}', False, r"""'\u201cseat": 0}'"""),
    ],
)
def test_a_syntax_error_quotes_what_may_be_hard_to_see(text, toml, quoted):
    with pytest.raises(DominoError) as refusal:
        parse(text, toml=toml)
    assert str(refusal.value).endswith(f", at {quoted}")


BLOW_UPS = {
    "key": ("a." * 5001 + "a = ", "5,000 full stops"),
    "header": ("[" + "a." * 5001 + "a", "5,000 full stops"),
    "whole": ("a = " + "9" * 5000, "1,000 characters"),
    "hex": ("a = [0x" + "f" * 5000 + "]", "1,000 characters"),
    "fraction": ("a = 0." + "9" * 5000, "1,000 characters"),
}


@pytest.mark.parametrize(("text", "cause"), BLOW_UPS.values(), ids=BLOW_UPS)
def test_costly_toml_never_reaches_the_parser(monkeypatch, text, cause):
    monkeypatch.delattr(tomllib, "loads")
    with pytest.raises(DominoError, match=cause):
        parse(text, toml=True)


@pytest.mark.parametrize(
    "text",
    [
        f"# it's {DOTS}\n" * 100 + "a = 1",
        f'a = "\\"{DOTS}"\nb = \'{DOTS}\\\'\n"{DOTS}" = 1',
        f'a = """\n"{DOTS}\\\n{DOTS}""""\nb = \'\'\'\n\'{DOTS}\n{DOTS}\'\'\'',
        f"a = {[0.5] * 40}",
        "a." * 15 + "a = 1",
    ],
    ids=["comments", "strings", "long strings", "fractions", "deepest"],
)
def test_harmless_dots_are_no_reason_to_refuse(text):
    assert parse(text, toml=True) == tomllib.loads(text)


def test_toml_is_nested_no_deeper_than_json():
    with pytest.raises(DominoError, match="nested more than 16"):
        parse("a." * 16 + "a = 1", toml=True)


def test_a_huge_json_number_is_refused_in_plain_words():
    assert parse(json.dumps([10**999])) == [10**999]
    with pytest.raises(DominoError, match="1,000 characters"):
        parse("[" + "9" * 5000 + "]")


def test_a_bot_file_may_come_through_a_pipe(tmp_path):
    sample = DATA / "formats" / "bot-1.safetensors"
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[sample.read_bytes()], daemon=True).start()
    assert BotFile.read(pipe).architecture == BotFile.read(sample).architecture


def test_shipped_data_is_read_out_of_a_zip(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "wheel.zip", "w") as wheel:
        wheel.writestr("domino_env/server/docs/index.html", "page")
    package = zipfile.Path(tmp_path / "wheel.zip", "domino_env/")
    monkeypatch.setattr(resources, "files", lambda _: package)
    assert (shipped.__wrapped__("server") / "docs" / "index.html").read_text() == "page"
