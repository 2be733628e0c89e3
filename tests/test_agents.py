"""What an agent is given: the tools, the resources, a client's set-up and the plugin."""

import json
import os
import re
import subprocess
import sys
import tomllib

import anyio
import jsonschema
import pytest
from mcp import Client, MCPError, StdioServerParameters
from servers import EXTENDED_KG
from shop import SHOP

from kg.api.cli import run
from kg.api.mcp import finding, tools
from kg.api.mcp.clients import HOSTS
from kg.api.mcp.server import build_server
from kg.api.session import Session
from kg.model.operation import OPERATIONS, Offer


def talk(server, conversation):
    async def connected():
        async with Client(server) as client:
            await conversation(client)

    anyio.run(connected)


def test_the_default_list_stays_small_with_hundreds_of_operations(folder):
    async def conversation(client):
        listed = await client.list_tools()
        assert len(listed.tools) == 10
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) <= 6000
        found = (await client.call_tool("more_tools", {"find": "extra", "offset": 200})).content[0].text
        assert "filler_199()" in found
        assert not (await client.call_tool("more_tools", {"name": "filler_199"})).is_error

    command, *arguments = EXTENDED_KG
    environment = os.environ | {"MORE_OPERATIONS": "200"}
    arguments += ["mcp", "--allow-write"]
    talk(
        StdioServerParameters(command=command, args=arguments, cwd=folder.root, env=environment), conversation
    )


def test_every_tool_has_a_valid_schema_and_the_hints_of_its_effect():
    listed = tools.listed_tools(writable=True, also=tools.tools_in(["all"]))
    assert {tool["name"] for tool in listed} == {
        o.tool for o in OPERATIONS.values() if o.tool and not o.operator
    }
    expected = {
        "reads": (True, False),
        "records": (False, False),
        "runs": (False, True),
        "writes": (False, True),
    }
    for tool in listed:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        hints = tool["annotations"]
        assert (hints["readOnlyHint"], hints["destructiveHint"]) == expected[tools.TOOLS[tool["name"]].effect]


def test_a_set_is_listed_on_request():
    names = {tool["name"] for tool in tools.listed_tools(also=tools.tools_in(["design", "graph_cypher"]))}
    assert {"agent_context", "check_design", "graph_cypher", "more_tools"} <= names
    assert "dead_code_candidates" not in names


@pytest.mark.parametrize(
    ("words", "tool"),
    [
        ("dead code", "dead_code_candidates"),
        ("which tests to run", "select_tests"),
        ("Cypher", "graph_cypher"),
        ("run the tests", "verify_project"),
        ("list files in a directory", "path_info"),
        ("find references", "find_callers"),
        ("create a design", "design_init"),
    ],
)
def test_a_tool_is_found_by_words(words, tool):
    assert tool in re.findall(r"^\s*(\w+)\(", finding.find(words, 0), re.MULTILINE)[:3]


def test_a_search_for_tools_leaves_out_those_that_only_share_a_word():
    found = re.findall(r"^\s*(\w+)\(", finding.find("read a file", 0), re.MULTILINE)
    assert found[0] == "read_file"
    assert "delete_path" not in found


def test_a_search_for_a_tool_that_is_off_says_so():
    assert finding.find("delete", 0, Offer(writable=False)).endswith("without --allow-write.")
    assert "--allow-write" not in finding.find("delete", 0)


def test_a_reply_tells_a_model_what_to_call_next(project):
    async def conversation(client):
        async def said(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        *_, hint, revision = (await said("drift_status")).split("\n")
        assert (hint, revision[:9]) == ("As a tool, `kg design init` is design_init.", "revision ")
        assert (await said("read_file", path="shop")).endswith("`kg file info` is path_info.")
        assert "As a tool" not in await said("read_file", path="notes.md")
        assert "'shop/cart.py'" in await said("read_file", path=f"{project.root}/shop/cart.py")
        slip = await said("apply_edits", path="notes.md", sha256="0" * 64, edits=[{"old_string": "Run"}])
        assert "{old: string, new: string, all?: boolean}" in slip
        assert "verify_project(checks?" in await said("verify_project", tests=["a"])

    project.write({"shop/cart.py": "total = 1\n", "notes.md": "Run `kg check`.\n"})
    talk(build_server(Session(str(project.root), {"writable": True})), conversation)


def test_a_server_on_standard_streams_builds_validators_only_on_use():
    script = """
import sys
from kg.api.mcp.loading import load_for_stdio
load_for_stdio()
import mcp.client.session, mcp_types, pydantic
assert "uvicorn" not in sys.modules
assert not mcp_types.Root.__pydantic_complete__ and not mcp.client.session.ClientResponse.pydantic_complete
assert mcp_types.Root(uri="file:///a").name is None
assert pydantic.create_model("Later").__pydantic_complete__ and pydantic.TypeAdapter(int).pydantic_complete
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_tool_is_named_and_described_on_request():
    names = set(re.findall(r"\w+", finding.find("", 0)))
    for tool, operation in tools.TOOLS.items():
        assert (tool in names, operation.summary in finding.find(tool, 0)) == (True, True)


def test_resources_give_the_schemas_and_todays_design(project):
    async def conversation(client):
        async def read(uri):
            return (await client.read_resource(uri)).contents[0].text

        assert [each.uri for each in (await client.list_resources()).resources] == [
            "kg://schema/graph",
            "kg://design",
        ]
        assert "qualified_name" in json.loads(await read("kg://schema/graph"))["nodes"]["Symbol"]
        assert "no design" in await read("kg://design")
        component = {"id": "the:shop", "name": "Shop", "responsibilities": ["Sells"]}
        jsonschema.validate(component, json.loads(await read("kg://schema/design/component")))
        project.write(
            {".kg/design/components.yaml": json.dumps([component, {"id": "other", "name": "Other"}])}
        )
        assert {"Sells", "Other"} <= set((await read("kg://design")).split())
        assert ["Sells" in (text := await read("kg://design/the%3Ashop")), "Other" in text] == [True, False]
        for uri in ("kg://design/nope", "kg://nope", "file:///a.py", "kg://design?offset=x"):
            with pytest.raises(MCPError) as raised:
                await read(uri)
            assert raised.value.code == -32602

    talk(build_server(Session(str(project.root), {})), conversation)


@pytest.mark.parametrize("host", HOSTS)
def test_a_clients_set_up_is_printed_and_nothing_is_written(tmp_path, capsys, host):
    root = tmp_path / 'a "quoted" \\ földer 📦'
    root.mkdir()
    assert run(["-C", str(root), "mcp", "--allow-write", "--print-config", host]) == 0
    [servers] = (tomllib.loads if host == "codex" else json.loads)(capsys.readouterr().out).values()
    assert servers["kg"]["args"][-4:] == ["-C", str(root), "mcp", "--allow-write"]
    assert os.listdir(root) == os.listdir(os.environ["HOME"]) == []


def test_the_printed_set_up_starts_a_server_from_any_folder(project):
    async def conversation(client):
        assert "RATE" in (await client.call_tool("find_symbol", {"text": "RATE"})).content[0].text

    printed = json.loads(project.write(SHOP).run("mcp", "--print-config", "claude-desktop").stdout)
    talk(StdioServerParameters(**printed["mcpServers"]["kg"], cwd=project.root.parent), conversation)


def test_the_plugin_is_portable_text_that_names_only_real_tools(folder, monkeypatch):
    monkeypatch.setenv("KG_TOKEN", "a-secret")
    assert folder.run("agent-plugin", "out").returncode == 0
    out = folder.root / "out"
    files = {str(path.relative_to(out)): path.read_text() for path in out.rglob("*") if path.is_file()}
    assert {os.path.splitext(path)[1] for path in files} == {".json", ".md"}
    assert not [word for word in ("a-secret", str(folder.root), '"hooks"') if word in "".join(files.values())]
    skill = files["skills/kg/SKILL.md"]
    assert skill.startswith("---\nname: kg\ndescription: ")
    rows = re.findall(r"^\| .+ \| `(\w+)`.* \| `kg (.+)` \|$", skill, re.MULTILINE)
    assert rows
    for tool, command in rows:
        assert command.startswith(tools.TOOLS[tool].command)

    (out / "plugin.json").write_text("mine")
    assert (folder.run("agent-plugin", "out").returncode, (out / "plugin.json").read_text()) == (1, "mine")
    assert folder.run("agent-plugin", "out", "--force").returncode == 0
    assert json.loads((out / "plugin.json").read_text())["name"] == "kg"
