"""The tasks extension, through the SDK's client."""

import json
import os
import sys
import threading
import time
from typing import Literal

import anyio
import mcp_types as types
import psutil
import pytest
from mcp import Client, MCPError, Method, StdioServerParameters
from mcp.client.extension import ClientExtension, ResultClaim
from proving import executors, script
from servers import EXTENDED_KG, served
from shop import SHOP
from support import Project

from kg.api.mcp.tasks import EXTENSION, MAX_RUNNING_FOR_CLIENT
from kg.api.session import Session
from kg.model.caller import Caller, called_by
from kg.model.errors import Cancelled


class State(types.Result):
    task_id: str
    status: str
    status_message: str
    created_at: str
    last_updated_at: str
    ttl_ms: int
    result: dict | None = None
    error: dict | None = None


class Handle(State):
    result_type: Literal["task"]


class Named(types.RequestParams):
    task_id: str


class TakesTasks(ClientExtension):
    """Hands the handle to the test, as the call's structured content."""

    identifier = EXTENSION

    def claims(self):
        async def resolve(handle, context):
            return types.CallToolResult(content=[], structured_content={"id": handle.task_id})

        return [ResultClaim(result_type="task", model=Handle, resolve=resolve)]


def taking_tasks(name="agent"):
    return {"extensions": [TakesTasks()], "client_info": types.Implementation(name=name, version="1")}


async def start(client, tool="wait_for", **arguments):
    return (await client.call_tool(tool, arguments)).structured_content["id"]


async def send(client, verb, id):
    method = Method(f"tasks/{verb}", Named, State if verb == "get" else types.Result, name_param="taskId")
    return await client.request(method, Named(task_id=id))


async def until(client, id, is_reached=lambda state: state.status != "working"):
    with anyio.fail_after(60):
        while not is_reached(state := await send(client, "get", id)):
            await anyio.sleep(0.05)
    return state


async def refusal(client, verb, id):
    with pytest.raises(MCPError) as raised:
        await send(client, verb, id)
    return raised.value.code


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tasks") / "project").write(SHOP)
    with served(project, program=EXTENDED_KG) as started:
        yield started


def test_indexing_is_a_task_also_through_more_tools_and_a_question_is_not(server):
    async def conversation(client):
        assert EXTENSION in client.server_capabilities.extensions
        for id in (
            await start(client, "index_repository"),
            await start(client, "more_tools", name="index_repository"),
        ):
            state = await until(client, id)
            assert (state.status, state.result["isError"]) == ("completed", False)
            assert "revision r" in state.result["content"][0]["text"]
        assert "RATE" in (await client.call_tool("find_symbol", {"text": "RATE"})).content[0].text
        assert (await client.call_tool("index_repository", {"nope": 1})).is_error

    server.talk(conversation, **taking_tasks())


def test_pushing_is_a_task(project, store):
    async def conversation(client):
        state = await until(client, await start(client, "more_tools", name="graph_push"))
        assert (state.status, state.result["isError"]) == ("completed", False)

    with served(project.write(SHOP), KG_PUSH_URL=store.url) as server:
        server.talk(conversation, **taking_tasks())
    assert store.kg.status().revision.id == project.kg.status().revision.id


@pytest.mark.parametrize(("mode", "code"), [("auto", -32021), ("legacy", -32601)])
def test_a_client_that_does_not_opt_in_waits_for_the_result(server, mode, code):
    async def conversation(client):
        assert "revision r" in (await client.call_tool("index_repository", {})).content[0].text
        assert await refusal(client, "get", "any") == code

    server.talk(conversation, mode=mode)


def test_a_task_shows_progress_belongs_to_its_client_and_can_be_cancelled(server):
    async def conversation(client):
        id = await start(client, path="never")
        await until(client, id, lambda state: state.status_message.startswith("Waiting: "))
        async with server.client(**taking_tasks("other")) as other:
            assert [await refusal(other, verb, id) for verb in ("get", "update", "cancel")] == [-32602] * 3
        assert await refusal(client, "get", "../unknown") == -32602
        await send(client, "update", id)
        assert (await send(client, "get", id)).status == "working"
        await send(client, "cancel", id)
        state = await until(client, id)
        assert (state.status, state.result) == ("cancelled", None)

    server.talk(conversation, **taking_tasks())


def test_a_tools_error_completes_a_task_and_a_crash_fails_it(server):
    async def conversation(client):
        state = await until(client, await start(client, "index_repository", at="nope"))
        assert (state.status, state.result["isError"]) == ("completed", True)
        server.project.write({"crash": ""})
        state = await until(client, id := await start(client, path="crash"))
        assert (state.status, state.error["code"], "secret" in str(state)) == ("failed", -32603, False)
        await send(client, "cancel", id)
        assert await send(client, "get", id) == state

    server.talk(conversation, **taking_tasks())


def test_a_client_runs_only_so_many(server):
    async def conversation(client):
        ids = [await start(client, path="go") for _ in range(MAX_RUNNING_FOR_CLIENT)]
        assert "At most" in (await client.call_tool("wait_for", {"path": "go"})).content[0].text
        server.project.write({"go": ""})
        assert {(await until(client, id)).status for id in ids} == {"completed"}
        await start(client, path="go")

    server.talk(conversation, **taking_tasks("busy"))


def test_a_task_fails_with_its_server_and_not_when_another_starts(folder):
    async def begin(client):
        return (await until(client, await start(client, "index_repository"))).task_id, await start(
            client, path="never"
        )

    async def statuses(client):
        return [(await send(client, "get", id)).status for id in ids]

    with served(folder, program=EXTENDED_KG) as first, served(folder) as second:
        ids = first.talk(begin, **taking_tasks())
        assert second.talk(statuses, **taking_tasks()) == ["completed", "working"]
        first.process.kill()
        first.process.wait()
        assert second.talk(statuses, **taking_tasks()) == ["completed", "failed"]


def test_over_standard_streams_a_task_is_failed_after_a_restart(folder):
    command, *arguments = EXTENDED_KG
    server = StdioServerParameters(
        command=command, args=[*arguments, "mcp"], cwd=folder.root, env=dict(os.environ)
    )

    async def conversation():
        async with Client(server, **taking_tasks()) as client:
            id = await start(client, path="never")
        async with Client(server, **taking_tasks()) as client:
            state = await send(client, "get", id)
        assert (state.status, "server stopped" in state.error["message"]) == ("failed", True)

    anyio.run(conversation)


@pytest.mark.parametrize("stage", ["Parsing", "Resolving"])
def test_a_cancelled_index_leaves_the_next_one_right(project, stage):
    project.write(SHOP).kg.index()
    project.write({f"m{n}.py": f"from m{n + 1} import f\ndef f{n}(): f()\ndef f(): ...\n" for n in range(30)})
    cancelled = threading.Event()
    who = Caller(progress=lambda what, *_: what == stage and cancelled.set(), cancelled=cancelled)
    with called_by(who), pytest.raises(Cancelled):
        project.kg.index()
    project.write({"m3.py": "def f(): ...\n"}).assert_equals_clean_build()


def test_a_server_does_not_take_up_a_cancelled_index_by_itself(project):
    stages, cancelled = [], threading.Event()
    session = Session(str(project.write(SHOP).root), {"progress": lambda what, *_: stages.append(what)})
    with pytest.raises(Cancelled):
        session.ask("index", {}, Caller(progress=lambda *_: cancelled.set(), cancelled=cancelled))
    time.sleep(1)
    assert not stages


def test_verifying_waits_for_the_operator_and_cancelling_it_ends_the_tests(project, tmp_path):
    started = tmp_path / "started"
    test = f"import os, time\ndef test():\n    os.symlink(str(os.getpid()), {str(started)!r})\n    time.sleep(100)\n"
    project.write({"pytest.ini": "[pytest]\n", "tests/test_slow.py": test}).commit()

    async def conversation(client):
        assert (await until(client, await start(client, "verify_project", full=True))).result["isError"]
        ids = [each["id"] for each in json.loads(server.run("trust", "--json").stdout)["requests"]["items"]]
        server.graphql(
            server.operator_token, f"mutation {{ trustApprove(ids: {json.dumps(ids)}) {{ __typename }} }}"
        )
        id = await start(client, "verify_project", full=True)
        assert (
            await until(client, id, lambda state: started.is_symlink() or state.status != "working")
        ).status == "working"
        assert "test_slow" in (await client.call_tool("find_symbol", {"text": "test"})).content[0].text
        await send(client, "cancel", id)
        assert (await until(client, id)).status == "cancelled"
        assert not psutil.pid_exists(int(os.readlink(started)))

    with served(project, PATH=os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]) as server:
        server.talk(conversation, **taking_tasks())


def test_stages_run_as_a_task_once_a_person_has_approved_them(project):
    executors(project, script("canary", "pass", "runtime_canary"))

    async def conversation(client):
        async def run():
            state = await until(client, await start(client, "verification_execute_stages"))
            return state.result["content"][0]["text"]

        assert "A person must approve" in await run()
        project.kg.trust_approve([each.id for each in project.kg.trust().requests.items])
        assert "pass: canary" in await run()

    with served(project, KG_HOME=os.environ["KG_HOME"]) as server:
        server.talk(conversation, **taking_tasks())


def test_stages_and_a_plans_checks_run_as_tasks_and_a_cancelled_one_proves_nothing(project):
    waiting = "import os, time\nwhile not os.path.exists('../go'): open('../began', 'w'); time.sleep(0.05)"
    policy = {"name": "shop", "verification": {"low": {"stages": ["fuzz", "property"], "reviewers": []}}}
    executors(project, script("unit", ""), script("laws", "", "property"), script("fuzzer", waiting, "fuzz"))
    project.write({".kg/project.yaml": json.dumps(policy)}).commit()

    async def conversation(client):
        async def ended(tool, **arguments):
            state = await until(client, await start(client, "more_tools", name=tool, arguments=arguments))
            return state.result["content"][0]["text"]

        await client.call_tool("more_tools", {"name": "verification_plan"})
        assert "pass" in await ended("verification_execute_stages", stages=["property"])
        id = await start(client, "more_tools", name="verification_run")
        await until(client, id, lambda _: (project.root.parent / "began").exists())
        await send(client, "cancel", id)
        assert (await until(client, id)).status == "cancelled"
        status = await client.call_tool("more_tools", {"name": "verification_status"})
        assert "missing: stage fuzzer" in status.content[0].text
        (project.root.parent / "go").touch()
        assert "Ready." in await ended("verification_run")

    with served(project, "--allow-risky-exec") as server:
        server.talk(conversation, **taking_tasks())
