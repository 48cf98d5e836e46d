import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium.webdriver.support.wait import WebDriverWait

from domino_env import PlayerView, load_bot
from domino_env.export import export_js


@pytest.fixture
def page(tmp_path):
    export_js("expert", tmp_path, "cross")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/example.html"
        server.shutdown()


def test_the_example_page_makes_the_bots_move(browser, page):
    browser.get_log("browser")
    browser.get(page)
    box, button, move = (
        browser.find_element("id", name) for name in ("position", "choose", "move")
    )
    WebDriverWait(browser, 30).until(lambda _: move.text.startswith("The bot plays"))
    position = json.loads(box.get_property("value"))
    assert move.text == f"The bot plays {load_bot('expert').choose(PlayerView.from_dict(position))}"

    browser.execute_script(
        "arguments[0].value = arguments[1]", box, json.dumps(position | {"hand": []})
    )
    button.click()
    assert "it has 0 tiles" in move.text
    assert browser.get_log("browser") == []
