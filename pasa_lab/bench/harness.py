"""A server on loopback and a real Chromium, for the page's benchmarks and tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx

from pasa_core import PasaError
from pasa_core.keyring import access_token

PASA = (sys.executable, "-c", "from pasa_cli.main import main; main()")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Runs for the length of a `with` block, and can be entered again on the same port."""

    def __init__(
        self, log: Path, *arguments: object, command: Sequence[object] = (*PASA, "app"), **environment: str
    ) -> None:
        port = free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", log
        self.command = [*map(str, command), *map(str, arguments)]
        self.environment = os.environ | {"GRADIO_SERVER_PORT": str(port)} | environment

    def __enter__(self) -> "Server":
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, cwd=self.log.parent, stdout=log, stderr=log
            )
        while self.process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/gradio_api/startup-events"):
                return self
            time.sleep(0.05)
        raise PasaError(f"The server did not start: {self.log.read_text()[-2000:]}")

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.__exit__()
        self.__enter__()

    @property
    def operator_url(self) -> str:
        return f"{self.url}/#token={access_token()}"

    @cached_property
    def http(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, timeout=120, limits=httpx.Limits(keepalive_expiry=2))

    def page_call(self, name: str, headers: dict[str, str] | None = None, **sent: Any) -> dict[str, Any]:
        """One of the page's quick calls, as a browser makes it."""
        return self.http.post(f"/page/{name}", json=sent, headers=headers).json()


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright: Any) -> Any:
    return playwright.chromium.launch(executable_path=chromium(), args=["--disable-background-networking"])
