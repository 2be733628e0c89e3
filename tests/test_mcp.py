"""`kg mcp`, driven by the SDK's own client."""

import json
import os
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from shop import SHOP
from support import KG

from kg.api.mcp.tools import TOOLS
from kg.api.session import MAX_REPLY_BYTES


def talk(project, conversation, *flags, **options):
    async def connected():
        server = StdioServerParameters(
            command=KG[0], args=[*KG[1:], "mcp", *flags], cwd=project.root, env=dict(os.environ)
        )
        async with Client(server, **options) as client:
            await conversation(client)

    anyio.run(connected)


async def text(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert result.structured_content is None
    return result.content[0].text


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["present protocol", "older protocol"])
def test_a_call_right_after_a_write_sees_it(project, options):
    async def conversation(client):
        for number in range(25):
            path = ["shop/same.py", f"shop/new{number}.py", f"folder{number}/a.py"][number % 3]
            project.write({path: f"from shop.prices import discount\ndef caller{number:02}(): discount()\n"})
            assert f"{path}::caller{number:02}" in await text(client, "find_callers", symbol="discount")

    talk(project.write(SHOP), conversation, **options)


def test_the_tool_list_is_small_and_an_idle_server_does_no_work(project):
    async def conversation(client):
        listed = await client.list_tools()
        assert len(listed.tools) <= 10
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) <= 6000
        assert not Path(os.environ["KG_HOME"]).exists()

    talk(project.write(SHOP), conversation)


def test_unlisted_tools_errors_and_structured_results(project):
    async def conversation(client):
        assert "graph_cypher" in await text(client, "more_tools")
        query = {"query": "MATCH (n:Route) RETURN n.url"}
        assert "/checkout" in await text(client, "more_tools", name="graph_cypher", arguments=query)
        structured = await client.call_tool("agent_context", {"goal": "expired coupon", "json": True})
        assert (structured.content, structured.structured_content["files"][0]["path"]) == (
            [],
            "shop/prices.py",
        )
        for tool, arguments, words in [
            ("find_callers", {"symbol": "Fetch"}, "FetchAll"),
            ("find_callers", {}, "'symbol' is required"),
            ("find_callers", {"symbol": 7}, "'symbol'"),
            ("graph_diff", {"base": "nope"}, "Unknown revision"),
            ("nope", {}, "no tool"),
        ]:
            failed = await client.call_tool(tool, arguments)
            assert failed.is_error
            assert words in failed.content[0].text

    talk(project.write(SHOP), conversation)


def test_every_tool_bounds_its_reply_and_says_how_to_go_on(project):
    name = "a_rather_long_name_" * 6
    calls = "".join(f"    {name}{n}()\n    unknown_{name}{n}()\n" for n in range(700))
    project.write({"hub.py": "def hub(): ...\n"}).commit()
    project.write(
        {"hub.py": f"def hub():\n{calls}" + "".join(f"def {name}{n}(): hub()\n" for n in range(700))}
    )
    project.write({f"tests/test_{name}{n}.py": "from hub import hub\ndef test(): hub(\n" for n in range(400)})
    mappings = "".join(f"  - {{kind: file, path: {name}{n}.py}}\n" for n in range(400))
    project.write({f"{name}{n}/a.py": f"def {name}():\n" + "    pass\n" * 201 for n in range(400)})
    project.write({".kg/design/components.yaml": f"id: c\nname: c\nimplementation:\n{mappings}"})
    most = {"limit": 100_000}
    questions = {
        "agent_context": {"goal": "rather long hub", "budget": 1_000_000},
        "find_symbol": {"text": "long", **most},
        "search_everywhere": {"text": "long", **most},
        "search_code": {"pattern": "long", **most},
        "search_structure": {"pattern": "hub()", **most},
        "file_outline": {"path": "hub.py", **most},
        "symbol_context": {"symbol": "hub", **most},
        "find_callers": {"symbol": "hub", **most},
        "find_callees": {"symbol": "hub", **most},
        "impact_analysis": most,
        "drift_status": most,
        "graph_diff": most,
        "graph_status": most,
        "graph_history": {"limit": 1},
        "graph_cypher": {"query": "MATCH (n) RETURN n", **most},
        "graph_sparql": {"query": "SELECT * { ?a kg:id ?b }", **most},
    }
    questions |= dict.fromkeys(
        ("design_status", "review_changes", "check_design", "convention_status", "dead_code_candidates"), most
    )
    # The others must fit too. Some can only refuse here, for want of a store, a server or a record.
    usual = {"query": "SELECT * { ?s ?p ?o }", "path": "hub.py"}
    others = {
        tool: {each.name: usual.get(each.name, "hub") for each in operation.parameters if each.required}
        for tool, operation in TOOLS.items()
        if operation.effect == "reads" and tool not in questions
    }

    async def conversation(client):
        for tool, arguments in questions.items():
            reply = await text(client, tool, **arguments)
            structured = (await client.call_tool(tool, {**arguments, "json": True})).structured_content
            assert max(len(reply), len(json.dumps(structured, separators=",:"))) <= MAX_REPLY_BYTES, tool
            assert any(words in reply for words in ("ask again with offset", "TRUNCATED", "that match")), tool
        for tool, arguments in others.items():
            assert len((await client.call_tool(tool, arguments)).content[0].text) <= MAX_REPLY_BYTES, tool
        assert len(await text(client, "find_symbol", text="long")) < 6000

    talk(project, conversation)


@pytest.mark.parametrize("flags", [[], ["--allow-write"]])
def test_a_client_writes_files_only_where_the_operator_allows_it(project, flags):
    async def conversation(client):
        reply = await text(client, "more_tools", name="design_init", arguments={"infer": True})
        assert ("{kind: glob" in reply, (project.root / ".kg").exists()) == (not flags, bool(flags))
        assert (await client.list_tools()).tools[-1].annotations.read_only_hint is False

    talk(project.write({"app/a.py": "a = 1\n"}), conversation, *flags)
