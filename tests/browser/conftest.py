"""A real browser, driven through the driver on PATH. Nothing is ever downloaded.

It is Chromium, or with DOMINO_BROWSER=firefox that.
"""

import functools
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from selenium import webdriver
from table_page import IS_FIREFOX, LAPTOP, Page

from domino_env.export import export_site

_FLAGS = (
    "--headless=new",
    "--no-sandbox",  # containers lack the privileges that the sandbox needs
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-features=BackForwardCache,RenderDocument",  # a new page then loads sooner
    "--window-size=1280,800",
    "--force-prefers-reduced-motion",
    # Keep the browser on this machine: no updates or reports, and no name but loopback resolves.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_PREFERENCES = {
    "ui.prefersReducedMotion": 1,
    "widget.gtk.overlay-scrollbars.enabled": True,
    "network.proxy.type": 0,
    "network.dns.forceResolve": "127.0.0.1",
}


def programs(*names):
    found = [shutil.which(name) for name in names]
    if not all(found):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{' and '.join(names)} must be on PATH")
    return found


def chromium():
    name = "chromium-browser" if shutil.which("chromium-browser") else "chromium"
    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs(name, "chromedriver")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _FLAGS:
        options.add_argument(flag)
    session = webdriver.Chrome(options, webdriver.ChromeService(driver))
    session.console = lambda: [line["message"] for line in session.get_log("browser")]
    return session


def firefox():
    options, heard = webdriver.FirefoxOptions(), []
    options.binary_location, driver = programs("firefox", "geckodriver")
    options.enable_bidi = True
    options.add_argument("-headless")
    for name, value in _PREFERENCES.items():
        options.set_preference(name, value)
    session = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    session.script.add_console_message_handler(heard.append)
    session.script.add_javascript_error_handler(heard.append)
    session.console = lambda: [heard.pop().text for _ in range(len(heard))]
    return session


@pytest.fixture(scope="session")
def browser():
    """One headless browser for all tests. `browser.console()` gives its new messages."""
    with pytest.MonkeyPatch.context() as patch:
        # Given a driver's path, Selenium does not run its downloader. These make doubly sure.
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with firefox() if IS_FIREFOX else chromium() as session:
            yield session


class Host(SimpleHTTPRequestHandler):
    """Serves a folder, and counts the bytes. `server.trouble(request)` may answer in its place."""

    def do_GET(self):
        if not self.server.trouble(self):
            super().do_GET()

    def end_headers(self):
        self.send_header("Cache-Control", f"max-age={self.server.max_age}")
        super().end_headers()

    def copyfile(self, source, outputfile):
        self.server.sent += outputfile.write(source.read())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def host():
    """`with host(folder) as server` serves a folder at `server.address`."""

    @contextmanager
    def hosting(folder, max_age=0):
        handler = functools.partial(Host, directory=folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            server.sent, server.address = 0, f"http://127.0.0.1:{server.server_port}"
            server.max_age, server.trouble = max_age, lambda _: False
            threading.Thread(target=server.serve_forever, args=(0.05,)).start()
            try:
                yield server
            finally:
                server.shutdown()

    return hosting


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    """It has the table under `games/table`."""
    folder = tmp_path_factory.mktemp("host")
    export_site("expert", folder / "games" / "table")
    return folder


@pytest.fixture(scope="session")
def site(host, site_folder):
    """Its service worker does nothing, since only the tests of hosting need an offline copy."""

    def send_no_worker(request):
        if is_worker := request.path.endswith("offline.js"):
            request.send_response(200)
            request.send_header("Content-Type", "text/javascript")
            request.end_headers()
        return is_worker

    with host(site_folder, max_age=3600) as server:
        server.trouble = send_no_worker
        yield f"{server.address}/games/table/"


@pytest.fixture(scope="session")
def served():
    """Where a server of the tests' own has its table."""
    bots = ["mine=python_bots:LinesOnly", "flaky=python_bots:Flaky", "greedy"]
    command = [sys.executable, "-m", "domino_env", "serve", "--port=0", "--seed=1", "--only"]
    command += [f"--bot={bot}" for bot in bots]
    here = Path(__file__).parent
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=here) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture
def visit(browser):
    """Opens a new visitor's table, with bots that move at once. Its console must stay clear."""
    pages = []

    def visiting(address, size=LAPTOP, is_shared=False):
        pages.append(page := Page(browser, address, is_shared))
        page.resize(size)
        browser.console()
        if not (is_shared and page.run("return window.isCleared")):
            browser.get(address)
        page.until(lambda: page.all("#setup[open]"))
        page.run("pace.value = 0; pace.onchange(); window.isCleared = false")
        return page

    yield visiting
    for page in pages:
        page.clear()
        assert [line for line in browser.console() if page.expected not in line] == []


@pytest.fixture
def page(visit, site, request):
    """The exported table, on a laptop unless a test is marked `on_every_screen`.

    Loading it is most of a test's cost, so one test hands it on to the next where it can.
    """
    return visit(site, getattr(request, "param", LAPTOP), is_shared=True)


@pytest.fixture
def new_page(visit, site):
    """A table of its own, for a test that changes its scripts or counts on its timers."""
    return visit(site)
