"""The published tables' data, from a server on loopback that stands in for GitHub."""

import json
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pasa_core import PasaError
from pasa_lab.evaluation import public_data


def test_it_is_downloaded_once_and_a_failure_is_explained(tmp_path, monkeypatch):
    rows = [{"turns": ["Skipped"]}, {"turns": ["One ", "Two"]}, {"instruction": "Do", "instances": [{"input": "this"}]}]
    (tmp_path / "prompts").write_text("\n".join(map(json.dumps, rows)))
    with zipfile.ZipFile(tmp_path / "news", "w") as archive:
        archive.writestr("repository/wanted/a.txt", "\ufeffAn article.\n")
        archive.writestr("repository/other/b.txt", "Another.")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        sources = {
            "prompts": [{"url": f"{url}/prompts", "lines": [1, 2]}],
            "news": {"url": f"{url}/news", "folder": "wanted/"},
        }
        monkeypatch.setattr(public_data, "_sources", lambda: sources)
        monkeypatch.setattr(public_data.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
        assert (public_data.prompts(), public_data.news()) == (["One", "Do\n\nthis"], ["An article."])
        with pytest.raises(PasaError, match="Cannot download"):
            public_data.download(f"{url}/missing")
        server.shutdown()
    assert public_data.news() == ["An article."]
