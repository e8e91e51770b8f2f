"""A config folder on a file system that really has no room."""

import subprocess
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

STORED = ["config.json", "keys.json", "state.json", "notes/netflix.md"]


@pytest.fixture
def disk(home):
    """Mounts a small disk on the home's folder, and gives a function that leaves only so many bytes free."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", home.folder], check=True)
    filler = home.folder / "filler"

    def leave(free):
        filler.unlink(missing_ok=True)
        with filler.open("wb", buffering=0) as file:
            with suppress(OSError):
                for _ in range(1024):
                    file.write(bytes(4096))
            file.truncate(max(file.tell() - free, 0))

    yield leave
    subprocess.run(["umount", "--lazy", home.folder], check=True)


def test_every_file_keeps_its_old_version_and_the_daemon_goes_on(home, disk):
    home.env["MCP_LOG_DIR"] = str(home.folder / "logs")
    home.simulate("--profile g1 --host 127.0.0.2")
    home.simulate("--profile c7 --host 127.0.0.3")
    home.serve()
    home.call("webos_save_app_notes", app="netflix", notes="Old")
    home.call("room_power", room="g1", state="off", after_minutes=90)
    before = {name: (home.folder / name).read_bytes() for name in STORED}
    changes = [
        (2, "apps --tv g1 --add hulu"),
        (2, "pair --host 127.0.0.3 --name c7 --alias Attic"),
        (1, "call webos_save_app_notes app=netflix notes=New"),
        (1, "call room_power room=g1 state=cancel_timer"),
    ]

    disk(0)
    for code, command in changes:
        assert "No space left" in home.run(*command.split(), code=code)
    assert {name: (home.folder / name).read_bytes() for name in STORED} == before
    assert not list(home.folder.glob("**/.*.draft-*"))
    assert home.call("webos_set_volume", tv="g1", level=20)["outcome"] == "done"

    disk(1 << 20)
    for _, command in changes:
        home.run(*command.split())
    assert home.read("state.json")["timers"] == [] and home.read("config.json")["apps"] == {"hulu": "hulu"}


def test_a_crawl_that_fills_the_disk_keeps_the_index_and_resumes(home, disk, tmp_path):
    def publish(pages):
        links = "".join(f'<a href="/{page}.html">Page</a>' for page in range(pages))
        (tmp_path / "index.html").write_text(f"<main><h1>Home</h1><p>All about the zebra and its stripes.</p>{links}")
        for page in range(pages):
            words = " ".join(f"w{page}x{word}" for word in range(300))
            (tmp_path / f"{page}.html").write_text(f"<main><h1>Page {page}</h1><p>{words}</p>")

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home.env["LG_DOCS_START_URL"] = f"http://127.0.0.1:{server.server_port}/"
        publish(2)
        home.run("docs", "crawl")
        publish(8)
        disk(200_000)
        assert "disk is full" in home.run("docs", "crawl", code=1)
        assert "/1.html" in home.run("docs", "search", "w1x7")
        disk(2 << 20)
        home.run("docs", "crawl", "--resume")
        assert "/7.html" in home.run("docs", "search", "w7x7")
        server.shutdown()
