"""Reconciliation: which tasks a change gives, who may do them, and what completes them."""

import json
import subprocess
import time
from unittest import mock

import pytest
from planning import client, quickly, review
from proving import executors, script
from support import KG
from test_mcp import talk, text

from kg import Workspace
from kg.actions.plans import reconciling
from kg.model.errors import NotFound, Refused

IMPORT = ("def withdraw", "import bank.web\ndef withdraw")


@pytest.fixture
def drifted(bank):
    """One blocking finding, and no criterion that would need a real test run."""
    bank.write({".kg/design/requirements.yaml": None, ".kg/design/acceptance.yaml": None})
    return quickly(bank, medium={"stages": [], "reviewers": ["correctness"]}).replace(
        "bank/ledger.py", *IMPORT
    )


def states(status):
    return {each.id.rpartition("-")[2]: each.state for each in status.tasks.items}


def titled(status, words):
    [found] = [each for each in status.tasks.items if words in each.title]
    return found


def fix(project):
    task = project.kg.reconcile_claim("ana").task
    project.replace("bank/ledger.py", *reversed(IMPORT))
    return project.kg.reconcile_submit(task.id, "ana", "done", "Removed it.")


def test_drift_impact_and_risk_become_tasks_in_order(bank):
    quickly(bank).replace("bank/ledger.py", "def withdraw", "def take")
    bank.replace(".kg/design/requirements.yaml", "below zero", "below one")
    bank.write({".kg/design/decisions.yaml": "id: D\ntitel: x", "bank/extra.py": "def spare(): ...\n"})
    made = bank.kg.reconcile()
    errors, users, untested = (titled(made, words) for words in ("design has", "::withdraw was", "unreached"))
    assert [each.id for each in made.tasks.items if each.state == "runnable"] == [errors.id]
    assert errors.intents[0].path == ".kg/design/decisions.yaml" and errors.required
    assert "bank/web.py::cash" in {each.symbol for each in users.intents} and not users.required
    assert "bank/extra.py::spare" in {each.symbol for each in untested.intents}
    assert titled(made, "unmapped-code").finding in {each.id for each in bank.kg.drift().findings.items}
    seen = set()
    for task in made.tasks.items:
        assert seen >= set(task.depends_on)
        seen.add(task.id)
    with pytest.raises(NotFound, match="is waiting"):
        bank.kg.reconcile_claim("ana", task_id=users.id)


def test_a_changed_requirement_asks_for_its_code_and_a_word_settles_that(bank):
    quickly(bank).commit()
    made = bank.replace(".kg/design/requirements.yaml", "below zero", "below one").kg.reconcile()
    task = bank.kg.reconcile_claim("ana", kind="implementation").task
    assert [(each.action, each.path) for each in task.intents] == [("edit_code", "bank/ledger.py")]
    done = bank.kg.reconcile_submit(task.id, "ana", "done", "It holds already.")
    assert (states(done), done.plan.id) == ({"1": "done", "verify": "runnable"}, made.plan.id)
    bank.kg.plan_run()  # an exit status says nothing of the criterion's own test
    review(bank, "correctness")
    assert [each.subject for each in bank.kg.reconcile_status().blockers.items] == [
        "tests/test_bank.py::test_no_overdraft (for AC-1)"
    ]


def test_the_last_tasks_complete_only_from_evidence_and_then_stay(drifted):
    first = drifted.kg.reconcile()
    fixed = fix(drifted)
    assert states(fixed) == {"1": "done", "verify": "runnable"} and fixed.plan.id != first.plan.id
    verify = fixed.tasks.items[-1].id
    with pytest.raises(Refused, match="only from evidence"):
        drifted.kg.reconcile_claim("ana", task_id=verify)
    with pytest.raises(Refused, match="only from evidence"):
        drifted.kg.reconcile_submit(verify, "ana", "done", "Trust me.")
    drifted.kg.plan_run()
    review(drifted, "correctness")
    drifted.kg.plan_deny(fixed.plan.id)
    assert states(drifted.kg.reconcile_status()) == {"1": "done", "verify": "done", "approve": "failed"}
    drifted.kg.plan_approve(fixed.plan.id)
    drifted.replace("bank/ledger.py", *IMPORT).kg.close()
    drifted.kg = Workspace.open(drifted.root)
    assert drifted.kg.reconcile_sync().complete
    drifted.kg.reconcile()
    assert [each.state for each in drifted.kg.reconcile_history().reconciliations.items] == [
        "working",
        "complete",
    ]


def test_it_follows_edits_and_commits_with_one_base(drifted):
    id = drifted.kg.reconcile().reconciliation.id
    assert drifted.kg.reconcile().reconciliation.id == id
    plan = fix(drifted).plan.id
    drifted.replace("bank/ledger.py", *IMPORT).commit()
    assert "have changed" in drifted.kg.reconcile_status().text()
    assert states(drifted.kg.reconcile_sync()) == {"1": "runnable", "verify": "waiting"}
    drifted.replace(".kg/design/components.yaml", "name: Ledger,", "name: Ledger, depends_on: [web],")
    synced = drifted.kg.reconcile_sync(id.lower())
    assert states(synced) == {"1": "resolved", "verify": "runnable"} and synced.plan.id != plan
    drifted.kg.plan_close(synced.plan.id)
    assert drifted.kg.reconcile_sync().plan.state == "blocked"


def test_a_task_has_one_holder_and_a_failed_one_waits_for_a_retry(drifted):
    kg = drifted.kg
    kg.reconcile()
    id = kg.reconcile_claim("ana", lease_seconds=100).task.id
    assert kg.reconcile_claim("ana", lease_seconds=100).task.attempts == 1
    with pytest.raises(NotFound, match="no task 'nope'"):
        kg.reconcile_retry("nope")
    with pytest.raises(Refused, match="Only a failed"):
        kg.reconcile_retry(id)
    with client(), pytest.raises(Refused, match="another worker"):
        kg.reconcile_submit(id, "ana", "failed", "Not mine.")
    with mock.patch("time.time", return_value=time.time() + 101):
        kg.reconcile_claim("bo")
    with pytest.raises(Refused, match="another worker"):
        kg.reconcile_submit(id, "ana", "failed", "Too late.")
    assert states(kg.reconcile_submit(id, "bo", "failed", "Stuck."))["1"] == "failed"
    assert kg.evidence(id).evidence.items[0].result == "fail"
    with pytest.raises(NotFound, match="is failed"):
        kg.reconcile_claim("ana")
    kg.reconcile_retry(id)
    assert fix(drifted).tasks.items[0].attempts == 3
    assert "bo submitted" in kg.reconcile_status().text()


def test_a_failed_check_and_a_failed_review_become_work(drifted):
    drifted.kg.reconcile()
    fix(executors(drifted, script("pytest", "exit(1)")))
    drifted.kg.plan_run()
    review(drifted, "correctness", "fail", findings=[{"path": "bank/web.py", "line": 4, "message": "Lost."}])
    assert states(drifted.kg.reconcile_status())["verify"] == "failed"
    synced = drifted.kg.reconcile_sync()
    assert titled(synced, "review correctness").intents[0].text() == "edit_code bank/web.py:4: Lost."
    executors(drifted, script("pytest", "pass"))
    assert titled(drifted.kg.reconcile_sync(), "check pytest").state == "runnable"  # stale is no pass
    drifted.kg.verify()
    assert titled(drifted.kg.reconcile_sync(), "check pytest").state == "resolved"


def test_tasks_past_the_limit_come_later_and_are_not_lost(bank, monkeypatch):
    monkeypatch.setattr(reconciling, "MAX_OPEN_TASKS", 2)
    quickly(bank).write({f"new{n}/a.py": "a = 1\n" for n in range(5)})
    status = bank.kg.reconcile()
    assert "more tasks will be added" in status.text()
    while status.reconciliation.state == "working":
        status = bank.kg.reconcile_submit(bank.kg.reconcile_claim("ana").task.id, "ana", "done", "Meant.")
    assert sum("unmapped-code" in each.title for each in status.tasks.items) == 5


def test_eight_processes_race_for_one_task(drifted):
    drifted.kg.reconcile()
    racers = [
        subprocess.Popen(
            [*KG, "reconcile", "claim", f"w{n}", "--json"], cwd=drifted.root, stdout=subprocess.PIPE
        )
        for n in range(8)
    ]
    replies = [json.loads(each.communicate()[0]) for each in racers]
    [task] = [each for each in drifted.kg.reconcile_status().tasks.items if each.worker]
    assert [each["task"]["worker"] for each in replies if "task" in each] == [task.worker]
    assert [each["error"]["code"] for each in replies if "error" in each] == ["not_found"] * 7


def test_an_agent_does_it_through_mcp_and_reads_no_hidden_name(drifted):
    drifted.write({".aiignore": "bank/ledger.py"})
    drifted.replace("bank/ledger.py", "def withdraw", "def zebra(): bank.web.notify(1)\ndef withdraw")
    drifted.replace("bank/web.py", "def notify(text)", "def notify(text, loud=False)")

    async def conversation(agent):
        replies = [await text(agent, "reconciliation_plan")]
        replies.append(await text(agent, "reconciliation_claim", worker="bot"))
        id = replies[-1].split()[0]
        await text(agent, "reconciliation_submit", task_id=id, worker="bot", result="failed", summary="No.")
        replies.append(await text(agent, "reconciliation_retry", task_id=id))
        for tool in ("reconciliation_execution_status", "reconciliation_status", "verification_status"):
            replies.append(json.dumps((await agent.call_tool(tool, {"json": True})).structured_content))
        assert "ledger depends on web" in replies[0] and "zebra" not in "".join(replies)
        assert "working" in await text(agent, "reconciliation_history")

    talk(drifted, conversation)
    assert "zebra" in drifted.kg.reconcile_status().text()


def test_it_needs_no_git_and_no_design(folder):
    folder.write({"a.py": "def a(): ...\n"}).kg.index()
    made = folder.write({"a.py": "def a(): return 1\n"}).kg.reconcile()
    assert made.plan.base.startswith("r") and not made.complete
    assert "check test: the project declares none" in folder.kg.plan_status().text()
    assert folder.write({"b.py": ""}).kg.reconcile_sync().reconciliation.base == made.plan.base


def test_a_deleted_test_is_a_place_to_work_whatever_its_name(project):
    project.write({"a.test.js": "test('loads more', () => {})\n"}).commit()
    project.write({"a.test.js": "\n"})
    intents = [intent for task in project.kg.reconcile().tasks.items for intent in task.intents]
    assert [intent.symbol for intent in intents] == ["a.test.js::loads more"]
