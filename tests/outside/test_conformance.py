"""The official conformance suite and Inspector."""

import json
import os
import subprocess
from pathlib import Path

import pytest

TOOLS = os.environ["NODE_TOOLS"]
LISTS = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]
LEGACY = [*LISTS, "server-initialize", "ping"]
MODERN = [
    *LISTS,
    "caching",
    "sep-2164-resource-not-found",
    "http-header-validation",
    "server-sse-multiple-streams",
    "server-stateless",
]


def node(home, *command):
    env = {"PATH": f"{TOOLS}:{os.environ['PATH']}", "HOME": str(home.folder)}
    ended = subprocess.run(command, env=env, cwd=home.folder, capture_output=True, text=True, timeout=100, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.mark.parametrize(
    ("version", "scenario"), [("2025-11-25", name) for name in LEGACY] + [("2026-07-28", name) for name in MODERN]
)
def test_conformance(home, version, scenario):
    home.simulate("--profile g1")
    flags = ["--url", f"{home.serve()}/webos/mcp", "--spec-version", version, "--scenario", scenario]
    expected_failures = Path(__file__).with_name("expected-failures.yml")
    assert "SUCCESS" in node(home, "conformance", "server", *flags, "--expected-failures", expected_failures)


def test_the_inspector_calls_a_tool(home):
    home.simulate("--profile g1")
    call = ["--method", "tools/call", "--tool-name", "webos_set_volume", "--tool-arg", "level=5"]
    result = node(home, "mcp-inspector", "--cli", f"{home.serve()}/webos/mcp", "--transport", "http", *call)
    assert json.loads(result)["structuredContent"]["sent"] == ["ssap://audio/setVolume 5"]
