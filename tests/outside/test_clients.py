"""Home Assistant's webOS library against our simulators, and the official MCP client against our tools."""

import asyncio

import pytest
from aiowebostv import WebOsClient
from conftest import BINARY
from mcp import Client, StdioServerParameters, stdio_client


@pytest.mark.parametrize("profile", ["c7", "g1", "c5-webos25", "c5-webos26"])
def test_aiowebostv_pairs_and_changes_the_volume(home, profile):
    home.simulate(f"--profile {profile} --host 127.0.0.2")

    async def drive():
        client = WebOsClient("127.0.0.2")
        await client.connect()
        await client.set_volume(23)
        await client.button("HOME")
        assert await client.get_volume() == 23
        assert client.tv_state.is_on and client.client_key and "netflix" in client.tv_state.apps
        assert client.tv_info.system["modelName"] == home.read("config.json")["tvs"][0]["model"]
        await client.disconnect()

    asyncio.run(drive())
    assert home.call("webos_get_status")["tvs"][0]["volume"] == 23


WEBOS_CALLS = [
    ("webos_list_tvs", {}),
    ("webos_get_status", {}),
    ("webos_list_sources", {}),
    ("webos_send_key", {"key": "UP"}),
    ("webos_insert_text", {"text": "dune"}),
    ("webos_delete_text", {"count": 1}),
    ("webos_submit_text", {}),
    ("webos_set_volume", {"level": 15}),
    ("webos_set_mute", {"muted": True}),
    ("webos_save_app_notes", {"app": "netflix", "notes": "It opens on its keyboard."}),
    ("webos_select_source", {"source": "netflix"}),
    ("webos_screenshot", {}),
    ("webos_type_on_keyboard", {"text": "b", "rows": "___<<</abcdef", "cursor": "a"}),
    ("webos_navigate", {"keys": "RIGHT*5 ENTER"}),
    ("webos_get_status", {}),
    ("webos_media_control", {"action": "pause"}),
    ("webos_search_app", {"query": "cats"}),
    ("webos_list_channels", {}),
    ("webos_set_channel", {"channel": "7.1"}),
    ("webos_get_status", {}),
    ("webos_show_message", {"text": "Dinner"}),
    ("webos_set_screen", {"state": "off"}),
    ("webos_set_power", {"state": "off"}),
    ("webos_get_status", {}),
    ("webos_set_power", {"state": "on"}),
]


def use_every_tool(home, toolset, transport, mode, calls):
    """The client checks each result against the tool's output schema."""
    stdio = StdioServerParameters(command=BINARY, args=["serve", "--toolset", toolset], env=home.env)
    server = f"{home.serve()}/{toolset}/mcp" if transport == "http" else stdio_client(stdio)

    async def drive():
        async with Client(server, mode=mode) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {name for name, _ in calls}
            for name, arguments in calls:
                result = await client.call_tool(name, arguments)
                assert not result.is_error, (name, result)
            for resource in (await client.list_resources()).resources:
                assert (await client.read_resource(resource.uri)).contents[0].text
            for prompt in (await client.list_prompts()).prompts:
                assert (await client.get_prompt(prompt.name, {each.name: "x" for each in prompt.arguments})).messages

    asyncio.run(drive())


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_mcp_client_uses_every_webos_tool(home, transport, mode):
    home.simulate("--profile c5-webos25")
    use_every_tool(home, "webos", transport, mode, WEBOS_CALLS)
