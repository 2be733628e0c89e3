"""The arguments with which bench/interfaces.py asks each operation. They are drawn from the tree, by a seed."""

import hashlib
import json
import random
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from speed import PROBES

from kg import Workspace
from kg.answers.derived import sources_of
from kg.model.caller import Caller, called_by
from kg.model.errors import Refused
from kg.model.graph import FUNCTIONS

SAMPLES = 30
MCP_CLIENT = Caller("stdio:bench", is_operator=False)
UNTIMED = {
    "a language server's time": "semantic_hover semantic_definition semantic_references semantic_symbols"
    " semantic_diagnostics semantic_refresh semantic_audit problems_refresh refactor_rename refactor_actions"
    " refactor_action refactor_fix refactor_format refactor_imports",
    "the time of the tree's own programs": "run stages_run quality_run plan_run",
    "an installer's time": "semantic_install",
    "needs Neo4j; see bench/team.py": "push store_list store_prune store_remove",
    "never ends; see bench/watch.py": "watch",
    "timed as a server's start": "mcp serve",
}


class Sample(NamedTuple):
    """A function outside tests that is called."""

    ref: str
    name: str
    path: str
    line: int
    goal: str


def draw_samples(reader, seed):
    chance, found = random.Random(seed), []
    paths = [path for path, file in sources_of(reader).items() if not file.is_test]
    for path in chance.sample(paths, len(paths)):
        functions = {node.id: node for node in reader.nodes_in([path]) if node.kind in FUNCTIONS}
        called = {edge.target for edge, _ in reader.neighbours(functions, "in", ["CALLS"])}
        if usable := sorted(id for id in called if functions[id].name.isidentifier()):
            node = functions[chance.choice(usable)]
            words = " ".join(re.findall(r"[A-Za-z][a-z]+", node.qualified_name))
            goal = node.doc if len(node.doc or "") > 30 else f"fix {words}"
            found.append(Sample(node.ref, node.name, path, node.line, goal))
        if len(found) == SAMPLES:
            break
    return found


class Stage:
    """A copy of a tree, with a committed design and one edit. It makes, untimed, whatever a call needs."""

    def __init__(self, tree, seed):
        self.tree, self.kg, self._numbers = tree, Workspace.open(tree), count()
        self.who = self._worker = Caller()  # who will make the call, for what belongs to one client
        self.git("reset", "-q", "--hard")
        self.git("clean", "-qfd")
        if not (tree / ".kg/design").exists():
            self.kg.design_init(infer=True)
            self.git("add", ".kg")
            self.git("commit", "-qm", "Add a design")
        self.kg.prepare()
        self.samples = self.kg.read(lambda reader: draw_samples(reader, seed))
        self.sample = self.samples[0]
        self._edited = next(each for each in self.samples if Path(each.path).suffix in PROBES)
        self._original = (tree / self._edited.path).read_bytes()
        edges = self.kg.read(
            lambda reader: sorted((e.source, e.target) for e in reader.all_edges(["DEPENDS_ON"]))
        )
        self._pairs = [[id.partition(":")[2] for id in pair] for pair in edges]
        self.edit()

    def git(self, *arguments):
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.tree, check=True)

    def edit(self):
        """To content that no run has indexed."""
        probe = PROBES[Path(self._edited.path).suffix].format(
            name="benchProbe", callee=self._edited.name, owner="Object", number=random.getrandbits(30)
        )
        (self.tree / self._edited.path).write_bytes(self._original + probe.encode())

    def pair(self):
        """Two components, of which the first depends on the second."""
        return random.Random(self.sample.ref).choice(self._pairs)

    def word(self):
        return f"bench{next(self._numbers)}"

    def sha256(self, path):
        return hashlib.sha256((self.tree / path).read_bytes()).hexdigest()

    def new_path(self):
        return f"kg_bench/{self.word()}.py"

    def file(self):
        """A new one, with its hash."""
        path = self.new_path()
        (self.tree / "kg_bench").mkdir(exist_ok=True)
        (self.tree / path).write_text("def rate():\n    return 2\n")
        return {"path": path, "sha256": self.sha256(path)}

    def file_to_delete(self):
        file = self.file()
        with called_by(self.who), suppress(Refused):
            self.kg.file_delete(**file)
        self.kg.trust_approve([each.id for each in self.kg.waiting_requests()[-1:]])
        return file

    def outside(self, name, text):
        path = self.tree.parent / "inputs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    def inside(self, name, text):
        (self.tree / name).write_text(text)
        return name

    def change_set(self, state="pending"):
        id = self.kg.changes_propose([{"path": self.new_path(), "content": "RATE = 2\n"}]).change_set.id
        if state != "pending":
            self.kg.changes_accept(id)
        if state == "applied":
            self.kg.changes_apply(id)
        return id

    def fact(self):
        return self.kg.facts_record(self.word(), about=[self.sample.ref]).fact.id

    def finding(self):
        return {"path": self.sample.path, "line": self.sample.line, "message": self.word(), "rule": "slow"}

    def sarif(self):
        place = {"uri": self.sample.path}
        region = {"startLine": self.sample.line, "startColumn": 1, "endColumn": 1}
        replacement = {"deletedRegion": region, "insertedContent": {"text": " "}}
        result = {
            "ruleId": self.word(),
            "message": {"text": self.word()},
            "locations": [{"physicalLocation": {"artifactLocation": place, "region": region}}],
            "fixes": [{"artifactChanges": [{"artifactLocation": place, "replacements": [replacement]}]}],
        }
        run = {"tool": {"driver": {"name": "bench"}}, "results": [result]}
        return self.inside("bench.sarif", json.dumps({"version": "2.1.0", "runs": [run]}))

    def problem(self):
        self.kg.problems_import(self.sarif())
        return self.kg.problems(producer="bench").problems.items[0].id

    def suppression(self):
        return self.kg.problems_suppress(self.word(), reason="bench").suppressions.items[0].id

    def proposed_suppression(self):
        with called_by(MCP_CLIENT):
            return self.suppression()

    def request(self):
        """One to run a program, which is never run."""
        with suppress(Refused):
            self.kg.run(["true", self.word()])
        return [self.kg.trust().requests.items[0].id]

    def provider_facts(self):
        path, ref = self.sample.path, self.sample.ref
        return {
            "schema_version": 1,
            "provider": "bench",
            "precision": "semantic",
            "files": {path: self.sha256(path)},
            "edges": [{"type": "REFERENCES", "source": path, "target": ref}],
        }

    def provider(self):
        self.kg.provider_import(facts=self.provider_facts())
        return "bench"

    def documents(self):
        return str(Path(self.outside("notes/a.md", f"# {self.word()}\n\nSee `{self.sample.name}`.\n")).parent)

    def collection(self):
        folder = self.documents()
        return self.kg.import_(folder, plan=self.kg.import_(folder).plan).collection

    def stage_result(self):
        revision = self.kg.index().revision.id
        return {"stage": "runtime_canary", "result": "pass", "producer": "bench", "revision": revision}

    def plan(self):
        self.edit()
        return self.kg.plan(risk="critical").plan.id

    def claim(self):
        id = self.plan()
        wanted = [job.capability for job in self.kg.plan_status(id).jobs]
        return {"reviewer": "ana", "capabilities": wanted, "plan_id": id}

    def job(self):
        claim = self.claim()
        with called_by(self.who):
            return self.kg.plan_claim(**claim).job.id

    def reconciliation(self):
        """With a task that can be claimed. One goes on across edits, so its tasks are put back."""
        self.edit()
        found = self.kg.reconcile()
        for task in found.tasks.items:
            if task.state == "claimed":
                with called_by(self._worker):
                    self.kg.reconcile_submit(task.id, "ana", "failed", "No time.")
            if task.state in ("claimed", "failed"):
                self.kg.reconcile_retry(task.id)
        self._worker = self.who
        return found.reconciliation.id

    def task(self, *, failed=False):
        plan = self.reconciliation()
        with called_by(self.who):
            id = self.kg.reconcile_claim("ana", plan_id=plan).task.id
            if failed:
                self.kg.reconcile_submit(id, "ana", "failed", "No time.")
        return id


_EDITS = [{"old": "2", "new": "3"}]
_PLAIN = (
    "overview architecture commits cycles hotspots unused trust changes index status diff history queries"
    " design_status design_show trace drift review risk check scopes conventions import_list facts problems"
    " problems_suppressions provider_status evidence stages quality plans approvals reconcile_history"
    " semantic_status baseline"
)
# By operation, and after a colon what sets a further case apart. Each is a function of the stage.
CASES = {
    **dict.fromkeys(_PLAIN.split(), lambda s: {}),
    **dict.fromkeys(
        ["source", "callers", "callees", "symbol_context", "log"], lambda s: {"symbol": s.sample.ref}
    ),
    **dict.fromkeys(["impact", "tests", "mentions"], lambda s: {"target": s.sample.ref}),
    **dict.fromkeys(["impact: a change", "tests: a change"], lambda s: {}),
    **dict.fromkeys(["outline", "cochange", "file_read"], lambda s: {"path": s.sample.path}),
    **dict.fromkeys(["files_read", "file_info"], lambda s: {"paths": [s.sample.path]}),
    **dict.fromkeys(["context", "software_context"], lambda s: {"goal": s.sample.goal}),
    **dict.fromkeys(["find", "search", "facts_query"], lambda s: {"text": s.sample.name}),
    "find: a slip": lambda s: {"text": s.sample.name + "qx"},
    "grep": lambda s: {"pattern": s.sample.name},
    "grep: a regex": lambda s: {"pattern": rf"\b{s.sample.name}\(\w+, ", "regex": True},
    "match": lambda s: {"pattern": f"{s.sample.name}($$$)"},
    "cycles: files": lambda s: {"level": "file"},
    "component": lambda s: {"id": s.pair()[0]},
    "dependency": lambda s: dict(zip(("source", "target"), s.pair(), strict=True)),
    "ask": lambda s: {"question": f"what breaks if I change {s.sample.ref}?"},
    "ask: where": lambda s: {"question": f"where is the code to {s.sample.goal[:100]}?"},
    "replay": lambda s: {"trace": s.kg.ask(f"who calls {s.sample.ref}?", trace=True).trace.replay},
    "pack": lambda s: {"action": "explain", "target": s.sample.ref},
    "pack: a change": lambda s: {"action": "review"},
    "pack_status": lambda s: {"handle": s.kg.pack("explain", s.sample.ref).handle},
    "cypher": lambda s: {
        "query": "MATCH (a)-[:CALLS]->(:Symbol {name: $n}) RETURN a.id",
        "parameters": {"n": s.sample.name},
    },
    "cypher: after an edit": lambda s: CASES["cypher"](s),
    "sparql": lambda s: {
        "query": f'SELECT ?id {{ ?s kg:name "{s.sample.name}". ?a kg:CALLS ?s; kg:id ?id }}'
    },
    "eval": lambda s: {
        "scenarios": s.outside(
            "scenarios.json", json.dumps([{"id": "a", "goal": s.sample.goal, "required": [s.sample.path]}])
        )
    },
    "parallel": lambda s: {"calls": [{"tool": "find_callers", "arguments": {"symbol": s.sample.ref}}] * 2},
    "verify: a dry run": lambda s: {"dry_run": True},
    "file_media": lambda s: {"path": s.inside("bench.gif", "GIF89a\1\0\1\0\0\0\0;")},
    **dict.fromkeys(["trust_approve", "trust_deny", "trust_revoke"], lambda s: {"ids": s.request()}),
    "facts_record": lambda s: {"term": s.word(), "about": [s.sample.ref]},
    **dict.fromkeys(["facts_confirm", "facts_retire"], lambda s: {"id": s.fact()}),
    "problems_publish": lambda s: {"producer": "review", "findings": [s.finding()]},
    "problems_import": lambda s: {"path": s.sarif()},
    **dict.fromkeys(["problems_show", "problems_fix"], lambda s: {"id": s.problem()}),
    "problems_stage": lambda s: {"ids": [s.problem()]},
    "problems_dismiss": lambda s: {"ids": [s.problem()], "reason": "bench"},
    "problems_suppress": lambda s: {"rule": s.word(), "reason": "bench"},
    "problems_accept": lambda s: {"id": s.proposed_suppression()},
    "problems_restore": lambda s: {"id": s.proposed_suppression()},
    "problems_forget": lambda s: {"producer": s.problem() and "bench"},
    "provider_import": lambda s: {"facts": s.provider_facts()},
    "coverage_import": lambda s: {
        "path": s.inside("bench.lcov", f"SF:{s.sample.path}\nDA:{s.sample.line + 1},1\nend_of_record\n")
    },
    "provider_forget": lambda s: {"provider": s.provider()},
    "import_": lambda s: {"path": s.documents()},
    "import_remove": lambda s: {"name": s.collection()},
    "stages_submit": Stage.stage_result,
    "evidence_show": lambda s: {"id": s.kg.stages_submit(**s.stage_result()).evidence.id},
    "evidence_import": lambda s: {
        "reports": [s.outside("junit.xml", f'<testsuite><testcase name="test_{s.word()}"/></testsuite>')]
    },
    **dict.fromkeys(["plan", "reconcile"], lambda s: s.edit() or {}),
    **dict.fromkeys(
        ["plan_status", "plan_approve", "plan_deny", "plan_close"], lambda s: {"plan_id": s.plan()}
    ),
    "plan_claim": Stage.claim,
    "plan_submit": lambda s: {
        "job_id": s.job(),
        "reviewer": "ana",
        "submission": {"verdict": "pass", "summary": "No fault found."},
    },
    **dict.fromkeys(["reconcile_status", "reconcile_sync"], lambda s: {"plan_id": s.reconciliation()}),
    "reconcile_claim": lambda s: {"worker": "ana", "plan_id": s.reconciliation()},
    "reconcile_submit": lambda s: {
        "task_id": s.task(),
        "worker": "ana",
        "result": "failed",
        "summary": "No.",
    },
    "reconcile_retry": lambda s: {"task_id": s.task(failed=True)},
    "changes_propose": lambda s: {"files": [{"path": s.new_path(), "content": "RATE = 2\n"}]},
    **dict.fromkeys(["changes_show", "changes_accept", "changes_reject"], lambda s: {"id": s.change_set()}),
    "changes_apply": lambda s: {"id": s.change_set("accepted")},
    "changes_undo": lambda s: {"id": s.change_set("applied")},
    "file_edit": lambda s: s.file() | {"edits": _EDITS},
    "files_edit": lambda s: {"files": [s.file() | {"edits": _EDITS}]},
    "file_write": lambda s: s.file() | {"content": "RATE = 3\n"},
    "symbol_replace": lambda s: {
        "symbol": (file := s.file())["path"] + "::rate",
        "sha256": file["sha256"],
        "source": "def rate(): return 3",
    },
    "file_create": lambda s: {"path": s.new_path(), "content": "RATE = 2\n"},
    "files_create": lambda s: {"files": [{"path": s.new_path(), "content": "RATE = 2\n"}]},
    "folder_create": lambda s: {"path": f"kg_bench/{s.word()}"},
    "file_move": lambda s: s.file() | {"to": s.new_path()},
    "files_move": lambda s: {"moves": [s.file() | {"to": s.new_path()}]},
    "file_delete": Stage.file_to_delete,
    "design_init": lambda s: shutil.rmtree(s.tree / ".kg", ignore_errors=True) or {"infer": True},
}

# The commands that are not operations.
COMMANDS = {
    "export": [],
    "graphql": ["{ graph { totals { files } } }"],
    "doctor": [],
    "completion": ["bash"],
    "agent-plugin": ["--force", "../plugin"],
    "serve clients": [],
}
