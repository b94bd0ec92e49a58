import functools
import hashlib
import http.server
import threading
from types import SimpleNamespace

import pooch
import pytest

from skordinal.datasets import _download
from skordinal.datasets._download import Source, credit, fetch_file, sources

CONTENT = b"1,2,3\n"
NAME = "ordinal/Tiny.csv"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A local web server that publishes one file, and an empty cache."""
    published = tmp_path / "site" / "Tiny.csv"
    published.parent.mkdir()
    published.write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=published.parent)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    url = f"http://127.0.0.1:{server.server_port}/Tiny.csv"
    source = Source(url, hashlib.sha256(CONTENT).hexdigest(), "")
    monkeypatch.setattr(_download, "sources", lambda: {NAME: source})
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.delenv("SKORDINAL_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield SimpleNamespace(published=published, cache=tmp_path / "cache", stop=stop)
    stop()


def test_a_file_is_downloaded_once(site):
    assert fetch_file(NAME).read_bytes() == CONTENT
    site.stop()
    assert fetch_file(NAME) == site.cache / NAME


def test_a_damaged_cached_file_is_downloaded_again(site):
    fetch_file(NAME).write_bytes(b"1,2")
    assert fetch_file(NAME).read_bytes() == CONTENT


def test_a_download_with_another_hash_is_discarded(site):
    site.published.write_bytes(b"something else")
    with pytest.raises(OSError, match="SHA-256 differs"):
        fetch_file(NAME)
    assert not [path for path in site.cache.rglob("*") if path.is_file()]


@pytest.mark.parametrize("fault", ["offline", "withdrawn"])
def test_a_failed_download_says_how_to_work_offline(site, fault):
    site.stop() if fault == "offline" else site.published.unlink()
    with pytest.raises(OSError, match=r"DIR/ordinal/Tiny.csv and set SKORDINAL_DATA"):
        fetch_file(NAME)


def test_the_data_folder_comes_first_and_is_never_written(site, tmp_path, monkeypatch):
    folder = tmp_path / "data"
    (folder / "ordinal").mkdir(parents=True)
    monkeypatch.setenv("SKORDINAL_DATA", str(folder))
    assert fetch_file(NAME) == site.cache / NAME
    assert not (folder / NAME).exists()

    (folder / NAME).write_bytes(CONTENT)
    assert fetch_file(NAME) == folder / NAME

    (folder / NAME).write_bytes(b"edited")
    with pytest.raises(ValueError, match="not the published file"):
        fetch_file(NAME)
    assert (folder / NAME).read_bytes() == b"edited"


def test_every_registered_file_matches_its_hash_and_has_a_credit(data_dir):
    for name, source in sources().items():
        assert pooch.file_hash(data_dir / name) == source.sha256
        assert credit(name)
