"""Headless Chromium, for pages on the local disk."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

OFFLINE = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update",
           "--disable-dev-shm-usage"]
PATIENCE_MS = 600_000


def start_browser(width=1400, height=900):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*OFFLINE, f"--window-size={width},{height}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:  # Chromium does not start as root with its sandbox.
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Tests wait for frames, and a busy machine can take longer than the usual 30 s over one.
    options.timeouts = {"script": PATIENCE_MS, "pageLoad": PATIENCE_MS}
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
