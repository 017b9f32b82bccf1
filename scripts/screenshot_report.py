"""Regenerate docs/images/report.png from the bundled sample: `python -m scripts.screenshot_report`.

Needs the `dev` extra, and `chromium` and `chromedriver` on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions, ChromeService
from selenium.webdriver.support.wait import WebDriverWait

IMAGE_PATH = Path(__file__).parents[1] / "docs" / "images" / "report.png"
STORY_TITLE = "Worst low of my life"
CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
)


def start_browser() -> Chrome:
    """Start headless Chromium with its console and network logs on. Explicit paths keep Selenium from downloading."""
    browser_path, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser_path and driver_path):
        raise FileNotFoundError("chromium or chromedriver is not on PATH")
    options = ChromeOptions()
    options.binary_location = browser_path
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*CHROMIUM_FLAGS, *(["--no-sandbox"] if is_root else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return Chrome(options, ChromeService(driver_path))


def set_viewport(browser: Chrome, width: int, height: int, scale: float = 1) -> None:
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def open_report(browser: Chrome, path: Path, view: str) -> None:
    browser.get(f"{path.resolve().as_uri()}#{view}")
    is_ready = "return !document.getElementById('loading') && !document.getElementById(arguments[0]).hidden"
    WebDriverWait(browser, 60, 0.05).until(lambda _: browser.execute_script(is_ready, f"view-{view.split('/')[0]}"))


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, start_browser() as browser:
        run_directory = Path(directory, "sample")
        for command in (["pipelines.full", "--runner=DirectRunner", "--output"], ["pipelines.report"]):
            subprocess.run([sys.executable, "-m", *command, run_directory], check=True)
        set_viewport(browser, 1440, 780, scale=1.5)
        open_report(browser, run_directory / "report.html", "stories")
        browser.find_element("xpath", f'//option[starts-with(., "{STORY_TITLE}")]').click()
        browser.execute_script("document.activeElement.blur()")
        IMAGE_PATH.parent.mkdir(exist_ok=True)
        IMAGE_PATH.write_bytes(browser.get_screenshot_as_png())


if __name__ == "__main__":
    main()
