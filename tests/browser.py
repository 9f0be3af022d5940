"""Servers and a real Chromium, for the tests of the page and for its benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

APP = Path(__file__).parent.parent / "app.py"


class Server:
    def __init__(self, log, *arguments, command=(sys.executable, APP), cwd=None, **environment):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url, self.log, self.cwd = f"http://127.0.0.1:{port}", log, cwd
        self.command = [*map(str, command), *map(str, arguments)]
        self.environment = os.environ | {"GRADIO_SERVER_PORT": str(port)} | environment

    def __enter__(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, cwd=self.cwd, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/gradio_api/startup-events"):
                return self
            time.sleep(0.05)
        raise RuntimeError(self.log.read_text())

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=["--disable-background-networking"])
