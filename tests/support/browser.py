"""Headless Chromium and Firefox, for pages on the local disk. Neither can look up a host name."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service

PATIENCE_MS = 600_000
# Tests wait for frames, and a busy machine can take longer than the usual 30 s over one.
TIMEOUTS = {"script": PATIENCE_MS, "pageLoad": PATIENCE_MS}


class Chromium(webdriver.Chrome):
    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage"]

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in self.FLAGS:
            options.add_argument(flag)
        if os.geteuid() == 0:  # Chromium does not start as root with its sandbox.
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.timeouts = TIMEOUTS
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def take_errors(self):
        """Errors in scripts, and attempts to load something, since the last call."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]


class Marionette:
    """Firefox's own form of WebDriver, since Debian has no geckodriver to translate for it."""

    COMMANDS = {
        "newSession": "NewSession", "setTimeouts": "SetTimeouts", "get": "Navigate",
        "goBack": "Back", "goForward": "Forward", "refresh": "Refresh",
        "getCurrentUrl": "GetCurrentURL", "setWindowRect": "SetWindowRect",
        "findElement": "FindElement", "findElements": "FindElements",
        "w3cGetActiveElement": "GetActiveElement", "clickElement": "ElementClick",
        "getElementRect": "GetElementRect", "actions": "PerformActions",
        "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
        "screenshot": "TakeScreenshot",
    }

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
        self.receive()

    def receive(self):
        size = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(size)))

    def execute(self, command, parameters):
        parameters.pop("sessionId", None)
        message = json.dumps([0, 0, f"WebDriver:{self.COMMANDS[command]}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(f"{error['error']}: {error['message']}")
        return result if "value" in (result or {}) else {"value": result}


class Firefox(webdriver.Remote):
    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
                   "network.captive-portal-service.enabled": False,
                   "network.connectivity-service.enabled": False,
                   "browser.dom.window.dump.enabled": True,
                   "dom.ipc.processPrelaunch.enabled": False}

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        profile = Path(self.folder.name)
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n'
            for name, value in self.PREFERENCES.items()))
        with open(profile / "log", "w") as log:
            self.process = subprocess.Popen(
                ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
                stdout=log, stderr=log, env={**os.environ, "HOME": str(profile)})
        self.log = open(profile / "log", errors="replace")

        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, self.log.read()
            time.sleep(0.05)
        super().__init__(Marionette(int(port.read_text())), options=webdriver.FirefoxOptions())
        self.execute("setTimeouts", dict(TIMEOUTS))

    def take_errors(self):
        return [line for line in self.log if line.startswith("JavaScript error: file:")]

    def quit(self):
        self.process.terminate()
        self.process.wait()
        self.log.close()
        shutil.rmtree(self.folder.name, ignore_errors=True)  # Its children may still be writing.
