"""Real Chromium, on a loopback site whose text and links exist only once its scripts have run."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

SHELL = '<!doctype html><title>{}</title><main></main><script src="/app.js"></script>'
SITE = {
    "index.html": SHELL.format("Home"),
    "index.txt": '<h1>Home</h1><p>Everything about building apps for the television.</p><a href="/remote.html">Next</a>',
    "remote.html": SHELL.format("Magic Remote"),
    "remote.txt": "<h1>Magic Remote</h1><p>The gyroscope reports a quaternion sixty times a second.</p>",
    "app.js": """
        fetch(location.pathname.replace(/\\/$/, "/index.html").replace(".html", ".txt"))
            .then(reply => reply.text())
            .then(html => document.querySelector("main").innerHTML = html);
    """,
}


@pytest.fixture(autouse=True)
def site(home, tmp_path):
    for name, content in SITE.items():
        (tmp_path / name).write_text(content)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        home.env["LG_DOCS_START_URL"] = f"http://127.0.0.1:{server.server_port}/"
        yield
        server.shutdown()


def test_rendered_text_is_found(home):
    report = home.run("docs", "crawl")
    assert "Saved 2" in report and "Rendered 2 in Chromium" in report
    found = home.run("docs", "search", "quaternion")
    assert "/remote.html" in found and "sixty times a second" in found


def test_without_chromium_the_crawl_says_what_is_missing(home):
    home.env["PATH"] = str(home.folder)
    assert "install Chromium" in home.run("docs", "crawl", code=1)
