"""Input far past each limit, and what must be said of it. `python past_limits.py` tries all under a cap."""

import hashlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from unittest import mock

import apsw
from shop import SHOP
from support import Project

from kg.api import cli
from kg.model.caller import Caller, called_by
from kg.model.errors import KgError

MEMORY_BYTES = 400 << 20  # of each process
HUGE = 50 << 30
CLIENT = Caller("client", is_operator=False, is_model=True)


class Trial(Project):
    """A project whose `out/` git ignores."""

    def file(self, content, name="out/input"):
        """A number is the size of a sparse file."""
        self.write({name: b"" if isinstance(content, int) else content})
        if isinstance(content, int):
            os.truncate(self.root / name, content)
        return str(self.root / name)

    @contextmanager
    def having(self, name, content):
        self.file(content, name)
        try:
            yield
        finally:
            self.write({name: None})

    def status_with(self, name, content):
        with self.having(name, content):
            return self.kg.status().text()

    def design(self, content, name="decisions"):
        with self.having(f".kg/design/{name}.yaml", content):
            return self.kg.check().text()

    def ignoring(self, content):
        with self.having(".aiignore", content), called_by(CLIENT):
            return self.kg.find("Cart").text()

    def edit(self, content, *edits):
        sha256 = hashlib.sha256(content.encode()).hexdigest()
        with self.having("text.txt", content):
            self.kg.file_edit("text.txt", sha256, list(edits))

    def read(self, content):
        with self.having("text.txt", content):
            self.kg.file_read("text.txt")

    def graphql(self, query, *options):
        printed = io.TextIOWrapper(io.BytesIO())
        with (
            mock.patch("sys.stdout", printed),
            open("/dev/zero") as endless,
            mock.patch("sys.stdin", endless),
        ):
            assert cli.run(["-C", str(self.root), "graphql", query, *options])
        return json.loads(printed.buffer.getvalue())["errors"][0]["message"]

    def commit_of(self, path, content):
        """One that is on no branch."""
        *folders, name = path.split("/")
        entry = f"100644 blob {self.plumb('hash-object', '-w', self.file(content))}\t{name}"
        for folder in reversed(folders):
            entry = f"040000 tree {self.plumb('mktree', given=entry)}\t{folder}"
        return self.git("commit-tree", "-m", "m", self.plumb("mktree", given=entry))

    def plumb(self, *words, given=""):
        done = subprocess.run(["git", *words], cwd=self.root, input=given, text=True, capture_output=True)
        return done.stdout.strip()

    def state(self):
        return self.git("status", "--short"), self.kg.facts().text(), self.kg.problems().text()


def lowered(name, value, attempt):
    """For a limit that it would take long to reach."""

    def case(trial):
        with mock.patch(name, value):
            return attempt(trial)

    return case


def sarif(trial, results):
    log = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [%s]}]}'
    return trial.kg.problems_import(trial.file(log % results))


def coverage_data(trial, numbits="numbits"):
    database = apsw.Connection(":memory:")
    database.execute(
        "CREATE TABLE coverage_schema AS SELECT 7 AS version; CREATE TABLE file AS SELECT 1 AS id, 'a' AS path;"
        "CREATE TABLE context AS SELECT 1 AS id, '' AS context;"
        f"CREATE TABLE line_bits(file_id, context_id, {numbits})"
    )
    if numbits == "numbits":
        database.executemany("INSERT INTO line_bits VALUES (1, 1, ?)", [(b"\xff" * 500_000,)] * 40)
    return trial.kg.coverage_import(trial.file(database.serialize("main")))


def billion_files(trial):
    entry = f"100644 blob {trial.plumb('hash-object', '-w', trial.file('x'))}"
    for _ in range(3):
        tree = trial.plumb("mktree", given="".join(f"{entry}\t{n:0200}\n" for n in range(1000)))
        entry = f"040000 tree {tree}"
    return trial.kg.status(at=trial.git("commit-tree", "-m", "m", tree))


def pipe_for_git(trial):
    os.mkfifo(pipe := trial.root / "shop/.gitignore")
    try:
        return trial.kg.status()
    finally:
        pipe.unlink()


def documents(trial, name, files):
    for path, content in files.items():
        trial.file(content, f"out/{name}/{path}")
    return trial.kg.import_(str(trial.root / "out" / name)).text()


def endless_rules(trial):
    (trial.root / "out/endless").mkdir()
    (trial.root / "out/endless/.aiignore").symlink_to("/dev/zero")
    return documents(trial, "endless", {"a.md": "# A\n"})


def large_image(trial):
    with trial.having("a.png", b"\x89PNG\r\n\x1a\n" + bytes(30_000_000)):
        return trial.kg.file_media("a.png", include_content=True)


def as_client(attempt):
    def case(trial):
        with called_by(CLIENT):
            return attempt(trial)

    return case


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


ALIASES = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(15))
ENTITIES = "<!ENTITY e0 'x'>" + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))
SPREADS = "{ ...f0 }" + "".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(40))
TRIPLES = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
SETTINGS = ".kg/config.toml"
ALL = {"old": "a", "all": True}

# By name: what must be said, and the attempt. That raises, or gives the text of its answer.
CASES = {
    "name": ("length <= 2000", lambda t: t.kg.callers("a" * 10**7)),
    "name in a list": ("length <= 2000", lambda t: t.kg.facts_record("t", about=["a" * 10**7])),
    "goal": ("length <= 100000", lambda t: t.kg.context("a " * 10**7)),
    "calls": ("length <= 32", lambda t: t.kg.parallel([{"tool": "graph_status"}] * 10**6)),
    "source file": ("over the limit of 2097152", lambda t: t.status_with("a.py", HUGE)),
    "minified file": ("over 500 bytes", lambda t: t.status_with("a.js", "f();" * 400_000)),
    "settings": ("limit of 1 MiB", lambda t: t.status_with(SETTINGS, HUGE)),
    "settings of a commit": ("limit of 1 MiB", lambda t: t.kg.status(at=t.commit_of(SETTINGS, 5 << 20))),
    "patterns": ("length <= 10000", lambda t: t.status_with(SETTINGS, f"index.exclude = {['a'] * 10**5}")),
    "pattern": ("length <= 1024", lambda t: t.status_with(SETTINGS, f"index.exclude = {['[' * 10**6]}")),
    "dotted key": ("over 100 parts", lambda t: t.status_with(SETTINGS, "a.'b'." * 10**5 + "a = 1")),
    "nested settings": ("nested too deeply", lambda t: t.status_with(SETTINGS, "a = " + "[" * 10**6)),
    ".aiignore": ("at most 2 MiB", lambda t: t.ignoring(HUGE)),
    "design file": ("over 1,048,576 bytes", lambda t: t.design("#" * (2 << 20))),
    "design aliases": ("over 50,000 values", lambda t: t.design(ALIASES)),
    "design nesting": ("more than 20 deep", lambda t: t.design("[" * 10**6)),
    "design path": ("1024 characters", lambda t: t.design(f"- {{id: c, name: c, implementation: [{{kind: glob, path: {'a' * 500_000}}}]}}", "components/more")),
    "git's output": ("wrote over 2 MiB", lowered("kg.repo.git.MAX_OUTPUT_BYTES", 2 << 20, billion_files)),
    "git's time": ("did not end in 0.3 s", lowered("kg.repo.git.MAX_SECONDS", 0.3, pipe_for_git)),
    "Cypher": ("20,000 characters", lambda t: t.kg.cypher("RETURN 1" + "+1" * 10**7)),
    "Cypher brackets": ("more than 32 deep", lambda t: t.kg.cypher("RETURN " + "(" * 19_000)),
    "Cypher parameters": ("1 MiB", lambda t: t.kg.cypher("RETURN $a", parameters={"a": "a" * 10**7})),
    "nested parameter": ("more than 32 deep", lambda t: t.kg.cypher("RETURN $a", parameters={"a": nested(500)})),
    "Cypher result": ("8 MiB", lambda t: t.kg.cypher("RETURN [n IN range(1, 30) | $a]", parameters={"a": "a" * 10**6})),
    "Cypher time": ("0.1 s", lambda t: t.kg.cypher("MATCH (a), (b), (c), (d), (e), (f) WHERE a.id + b.id + c.id = d.id + e.id + f.id + 'x' RETURN 1", timeout=0.1)),
    "Cypher list": ("about ten million", lambda t: t.kg.cypher("RETURN size(range(1, 100000000000))")),
    "SPARQL result": ("8 MiB", lambda t: t.kg.sparql(f'SELECT ?long {{ ?a ?b ?c BIND(REPLACE("{"a" * 999}", "a", "{"b" * 999}") AS ?long) }}')),
    "GraphQL page": ("0 to 1,000", lambda t: t.graphql("{ graph { files(first: 1000000000) { totalCount } } }")),
    "SPARQL": ("length <= 20000", lambda t: t.kg.sparql("ASK {}" + " " * 10**7)),
    "SPARQL time": ("0.1 s", lambda t: t.kg.sparql(TRIPLES, timeout=0.1)),
    "GraphQL from a stream": ("200,000 characters", lambda t: t.graphql("-")),
    "GraphQL tokens": ("2000 tokens", lambda t: t.graphql("{" + "a " * 90_000 + "}")),
    "GraphQL levels": ("The limit is 20", lambda t: t.graphql("{a" * 90 + "}" * 90)),
    "GraphQL aliases": ("The limit is 30", lambda t: t.graphql(SPREADS + "fragment f40 on Query { a: b }")),
    "search pattern": ("length <= 10000", lambda t: t.kg.grep("a" * 10**7)),
    "regular expression": ("repetition size", lambda t: t.kg.grep("((a{1000}){1000}){1000}", regex=True)),
    "SCIP": ("over 1 GiB", lambda t: t.kg.provider_import(t.file(HUGE))),
    "endless report": ("not a regular file", lambda t: t.kg.provider_import("/dev/zero")),
    "coverage": ("over 1 GiB", lambda t: t.kg.coverage_import(t.file(HUGE))),
    "coverage hits": ("over 100,000,000 hits", coverage_data),
    "computed coverage": ("not coverage.py's", lambda t: coverage_data(t, "numbits AS (zeroblob(1e9))")),
    "SARIF": ("over 1 GiB", lambda t: t.kg.problems_import(t.file(HUGE))),
    "SARIF results": ("over 1,000,000 results", lambda t: sarif(t, "{}," * 3_000_000 + "{}")),
    "findings": ("over 100 findings", lowered("kg.actions.problems.publishing.MAX_FINDINGS", 100, lambda t: sarif(t, ",".join(f'{{"ruleId": "{n}"}}' for n in range(1000))))),
    "published findings": ("length <= 1000", lambda t: t.kg.problems_publish("p", [{"message": "m"}] * 10**6)),
    "JUnit": ("over 500,000,000 bytes", lambda t: t.kg.evidence_import([t.file(HUGE)])),
    "JUnit nesting": ("more than 200 deep", lambda t: t.kg.evidence_import([t.file("<testsuite>" * 10**6)])),
    "JUnit entities": ("DOCTYPE", lambda t: t.kg.evidence_import([t.file(f"<!DOCTYPE a [{ENTITIES}]><testsuite>&e12;</testsuite>")])),
    "documents": ("32 MiB", lambda t: documents(t, "many", {f"{n}.md": 2 << 20 for n in range(300)})),
    "document": ("over 2 MiB", lambda t: documents(t, "large", {"a.md": HUGE})),
    "documents' .aiignore": ("at most 2 MiB", endless_rules),
    "scenario file": ("over 20,000,000 bytes", lambda t: t.kg.eval("/dev/zero")),
    "scenarios": ("10,000 scenarios", lambda t: t.kg.eval(t.file("{}\n" * 6_000_000, "out/a.jsonl"))),
    "file": ("33,554,432 bytes", lambda t: t.read(HUGE)),
    "lines": ("2,000,000 lines", lambda t: t.read("\n" * 20_000_000)),
    "path": ("100 parts", lambda t: t.kg.file_create("a/" * 900 + "a", "")),
    "edits": ("length <= 10000", lambda t: t.edit("a", *[{"old": "a", "new": "a"}] * 10**6)),
    "edited file": ("33,554,432 bytes", lambda t: t.edit("a" * 10**5, ALL | {"new": "b" * 10**6})),
    "edited lines": ("2,000,000 lines", lambda t: t.edit("a" * 10**4, ALL | {"new": "\n" * 3000})),
    "replacements": ("2,000,000 times", lambda t: t.edit("a" * 20_000_000, ALL | {"new": "b"})),
    "overlapping places": ("Give more of the text", lambda t: t.edit("a" * 10**7, {"old": "a" * 10**6, "new": ""})),
    "files of a set": ("length <= 5000", lambda t: t.kg.files_create([{"path": "a", "content": ""}] * 10**6)),
    "bytes of a set": ("change set 1,000", lowered("kg.actions.changes.draft.MAX_SET_BYTES", 1000, lambda t: t.kg.files_create([{"path": f"{n}", "content": "a" * 10**6} for n in range(20)]))),
    "pending sets": ("0 change sets", lowered("kg.actions.changes.ledger.MAX_PENDING", 0, lambda t: t.kg.changes_propose([{"path": "a", "content": ""}]))),
    "facts": ("1 facts already", lowered("kg.actions.facts.MAX_FACTS", 1, lambda t: t.kg.facts_record("b", alias=["c"]))),
    "claims": ("0 claims", lowered("kg.actions.verification.ledger.MAX_CLAIMS", 0, as_client(lambda t: t.kg.stages_submit("fuzz", "fail", "ci", "HEAD")))),
    "claimed places": ("in 0 places", lowered("kg.actions.problems.publishing.MAX_CLAIMED_PLACES", 0, as_client(lambda t: t.kg.problems_publish("p", [{"message": "m"}])))),
    "proposals": ("0 proposals", lowered("kg.actions.problems.suppressing.MAX_OF_CLIENTS", 0, as_client(lambda t: t.kg.problems_suppress("R1", reason="r")))),
    "image": ("3,750,000 bytes", large_image),
    "command": ("4,000 characters", lambda t: t.kg.run(["echo", "a" * 10**7])),
}  # fmt: skip


def attempted(folder):
    """By name: what was said, whether the files and records are as they were, and the time."""
    command = [sys.executable, __file__, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    return dict(map(json.loads, done.stdout.splitlines())), done.stderr


def main(folder):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))  # workers and git inherit it
    with tempfile.TemporaryDirectory() as os.environ["KG_HOME"], Trial(folder) as trial:
        trial.git("init", "-q")
        trial.write(SHOP).write({".gitignore": "out/\n"}).commit()
        trial.kg.facts_record("basket", alias=["cart"])
        sarif(trial, '{"ruleId": "kept"}')
        before = trial.state()
        for name, (_, attempt) in CASES.items():
            began = time.monotonic()
            try:
                said = str(attempt(trial))
            except KgError as error:
                said = str(error)
            except Exception as error:
                said = f"Unexpected {type(error).__name__}"
            seconds = time.monotonic() - began
            outcome = {"said": said, "seconds": seconds, "is_intact": trial.state() == before}
            print(json.dumps([name, outcome]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
