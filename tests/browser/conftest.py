"""A real Chromium, driven through the chromedriver on PATH. Nothing is ever downloaded."""

import os
import shutil
import subprocess
import sys

import pytest
from selenium import webdriver
from table_page import LAPTOP, PHONE, Page

_FLAGS = (
    "--headless=new",
    "--no-sandbox",  # containers lack the privileges that the sandbox needs
    "--disable-dev-shm-usage",
    "--disable-gpu",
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


@pytest.fixture(scope="session")
def browser():
    """One headless browser for all tests. `browser.get_log("browser")` gives its console."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("chromium and chromedriver are not on PATH: install chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _FLAGS:
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        # Given a driver's path, Selenium does not run its downloader. These make doubly sure.
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
            yield session


@pytest.fixture(scope="session")
def address():
    """Where a server of the tests' own has its table."""
    bots = ["--only", *(f"--bot={bot}" for bot in ("greedy", "mine=random", "casual", "beginner"))]
    command = [sys.executable, "-m", "domino_env", "serve", "--port", "0", "--seed", "1", *bots]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def page(browser, address, request):
    """The table on a first visit, with bots that move at once. Its console must stay clear."""
    page = Page(browser, address)
    page.resize(request.param)
    browser.get("about:blank")
    browser.get_log("browser")
    browser.get(address)
    page.until(lambda: page.all("#setup[open]"))
    page.run("pace.value = 0; pace.onchange()")
    with page.api:
        yield page
    page.run("localStorage.clear()")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    refused = f"status of {page.expected_refusal} "
    assert [line for line in browser.get_log("browser") if refused not in line["message"]] == []
