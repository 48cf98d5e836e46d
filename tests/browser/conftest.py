"""A real Chromium, driven through the chromedriver on PATH. Nothing is ever downloaded."""

import os
import shutil

import pytest
from selenium import webdriver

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
