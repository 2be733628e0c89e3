"""What the operator decides in the Observatory, and the client token cannot."""

from hashlib import sha256

from browser import hurry
from msgspec.structs import replace
from planning import BANK, client, quickly
from playwright.sync_api import expect
from test_observatory import ODD, part, visit
from test_trust import MARK, ask


def forced(button):
    """As a user who has enabled it in the browser's tools."""
    expect(button).to_be_disabled()
    button.evaluate("button => { button.disabled = false; button.click(); }")


def test_only_the_operator_decides_requests_and_plans(project, page):
    quickly(project.write(BANK))
    hurry(page)
    with project.serving() as server:
        page.goto(f"{server['url']}/#token={server['token']}")
        visit(page, "access")
        expect(page.get_by_text("holds the client token")).to_be_visible()
        expect(part(page, "Requests")).to_contain_text("None is waiting")
        command = replace(MARK, purpose=ODD)
        ask(project, command)
        plan = project.kg.plan(risk="critical").plan.id
        expect(page.get_by_label("2 waiting")).to_be_visible()
        requests, approvals = part(page, "Requests"), part(page, "Human approvals")
        expect(requests).to_contain_text(ODD)
        for card in (requests, approvals):
            forced(card.get_by_role("button", name="Approve"))
            expect(card.get_by_role("alert")).to_contain_text("Only a person can do this")
        assert not project.kg._is_permitted(command)
        assert project.kg.plan_status(plan).plan.approval == "pending"

        page.goto(f"{server['url']}/#token={server['operator_token']}")
        visit(page, "access")
        for press, then, state in [("Deny", "Decided", "denied"), ("Approve", "Decided", "approved")]:
            requests.get_by_role("button", name=press).click()
            expect(part(page, then)).to_contain_text(state)
            assert project.kg._is_permitted(command) == (state == "approved")
            page.get_by_role("button", name="Revoke").click()
            expect(part(page, then)).to_have_count(0)
            ask(project, command)

        with client():
            project.kg.problems_suppress("E501", reason="Generated.")
        expect(page.get_by_label("3 waiting")).to_be_visible()
        part(page, "Proposals to hide problems").get_by_role("button", name="Accept").click()
        expect(part(page, "Proposals to hide problems")).to_have_count(0)
        assert project.kg.problems_suppressions().suppressions.items[0].status == "active"

        approvals.get_by_label("Note").fill("Read it.")
        approvals.get_by_role("button", name="Approve").click()
        expect(approvals).to_contain_text("No verification plan of this revision waits")
        assert project.kg.plan_status(plan).plan.approval == "approved"
        visit(page, "change")
        expect(part(page, "Blockers")).to_contain_text("review correctness")
        expect(part(page, "Verification plan")).to_contain_text("approval approved")
        project.replace("bank/web.py", "or 0", "or 1")
        expect(part(page, "Verification plan")).to_contain_text("It was made for another revision")
        page.close()


def test_a_change_set_is_decided_by_file_and_applied(project, page):
    project.write(BANK).commit()
    ledger = project.root / "bank/ledger.py"
    edit = {"old": "def withdraw(balance, amount):", "new": f"def take(balance, amount):  # {ODD}"}
    files = [
        {"path": "bank/ledger.py", "sha256": sha256(ledger.read_bytes()).hexdigest(), "edits": [edit]},
        {"path": "bank/new.py", "content": "NEW = 1\n"},
    ]
    with client():
        project.kg.changes_propose(files, title="Rename")
    with project.serving("--allow-write") as server:
        page.goto(f"{server['url']}/#token={server['token']}")
        visit(page, "access")
        expect(part(page, "bank/ledger.py").locator("ins")).to_have_text("+" + edit["new"])
        expect(part(page, "Broken uses")).to_contain_text("bank/web.py")
        forced(page.get_by_role("button", name="Accept all"))
        expect(page.get_by_role("alert")).to_contain_text("Only a person can do this")

        page.goto(f"{server['url']}/#token={server['operator_token']}")
        visit(page, "access")
        for path, press, state in [
            ("bank/ledger.py", "Reject", "rejected"),
            ("bank/new.py", "Accept", "accepted"),
        ]:
            part(page, path).get_by_role("button", name=press).click()
            expect(part(page, path).locator(".badge")).to_have_text(state)
        expect(page.get_by_text("No known use breaks.")).to_be_visible()
        assert not (project.root / "bank/new.py").exists()
        page.get_by_role("button", name="Apply 1 accepted file").click()
        expect(part(page, "Change sets")).to_contain_text("None is waiting")
        assert (project.root / "bank/new.py").read_text() == "NEW = 1\n" and "withdraw" in ledger.read_text()
        page.close()
