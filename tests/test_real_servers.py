"""Pyright, TypeScript and gopls themselves. `.ci/language-servers` installs them."""

import subprocess
from typing import NamedTuple

import pytest
from support import Project, everything, leave_out, split_files

from kg import Workspace
from kg.ingest.lsp import registry

# Taken before each test gets a home of its own.
SERVERS = registry.servers_folder()


class Sample(NamedTuple):
    files: str
    library: str
    app: str
    call: str  # its place, in characters
    mistake: tuple[str, str]


SAMPLES = {
    "python": Sample(
        """
        --- pets.py
        from typing import Literal, overload
        class Cat:
            def speak(self) -> str:
                '''Makes a noise.'''
                return "meow"
        class Dog:
            def speak(self) -> str: return "woof"
        @overload
        def adopt(kind: Literal["a"]) -> Cat: ...
        @overload
        def adopt(kind: Literal["b"]) -> Dog: ...
        def adopt(kind: str) -> object: return kind
        --- my app.py
        from pets import adopt
        def run() -> str:
            return "😀" + adopt("a").speak()
        """,
        *("pets.py", "my app.py", "3:29", ('"😀" +', "1 +")),
    ),
    "typescript": Sample(
        """
        --- tsconfig.json
        {"compilerOptions": {"strict": true}}
        --- pets.ts
        export interface Speaker { speak(): string }
        export class Cat implements Speaker {
          /** Makes a noise. */
          speak() { return "meow" }
        }
        export class Dog { speak() { return "woof" } }
        interface Kinds { a: Cat; b: Dog }
        export declare function adopt<K extends keyof Kinds>(kind: K): Kinds[K];
        --- my app.ts
        import { adopt } from "./pets";
        export function run(): string {
          return "😀" + adopt("a").speak();
        }
        interface Pen { size: number }
        declare const Pen: new () => Pen;
        new Pen();
        """,
        *("pets.ts", "my app.ts", "3:27", ('"😀" +', "1 *")),
    ),
    "go": Sample(
        """
        --- go.mod
        module example.invalid/pets
        go 1.21
        --- pets.go
        package pets
        type Speaker interface{ speak() string }
        type Cat struct{}
        // Makes a noise.
        func (Cat) speak() string { return "meow" }
        type Dog struct{}
        func (Dog) speak() string { return "woof" }
        func adopt[T any, L ~[]T](all L) T { return all[0] }
        var kinds = []Cat{}
        --- my app.go
        package pets
        func run() string {
          return "😀" + adopt(kinds).speak()
        }
        type Pen struct{}
        func convert(dog Dog) Pen { return Pen(dog) }
        """,
        *("pets.go", "my app.go", "3:29", ('"😀" +', "1 +")),
    ),
}


def require(language):
    if not registry.find("/nonexistent", language):
        leave_out(f"Run `kg semantic install {language} --yes`.")


@pytest.fixture(scope="module")
def go_cache():
    if registry.find("/nonexistent", "go"):
        return subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True).stdout.strip()
    return ""


@pytest.mark.parametrize("language", SAMPLES)
def test_a_real_server(language, tmp_path, monkeypatch, go_cache):
    monkeypatch.setenv("KG_SERVERS", SERVERS)
    monkeypatch.setenv("GOCACHE", go_cache)
    require(language)
    files, library, app, call, mistake = SAMPLES[language]
    with Project(tmp_path / "a café") as project:
        project.write({path: text.replace("\n", "\r\n") for path, text in split_files(files).items()})
        project.write({app: b"\xef\xbb\xbf" + (project.root / app).read_bytes()})
        written = set(project.root.rglob("*"))
        kg = project.kg = Workspace.open(project.root, allow_risky_exec=True)

        def spoken():
            edges = [
                edge
                for edge in everything(kg)["edges"]
                if "CALL" in edge.label and edge.target.endswith("speak")
            ]
            return {(edge.label, edge.target.partition("::")[2], edge.precision) for edge in edges}

        def places(reply):
            return [f"{each.path}:{each.line}:{each.column}" for each in reply.places.items]

        assert kg.semantic_status(language).providers[0].state == "working"
        assert places(kg.semantic_references("Cat.speak")) == [f"{app}:{call}"]  # while it is cold
        reply = kg.semantic_refresh()
        assert (reply.exit_code, reply.servers[0].fresh) == (0, 2), reply.text()
        assert spoken() == {("CALLS", "Cat.speak", "semantic")}
        implements = {
            (edge.source.partition("::")[2], edge.precision)
            for edge in everything(kg)["edges"]
            if edge.label == "IMPLEMENTS"
        }
        # A type is not called by converting to it, or by sharing its name with a constructor.
        assert not [each for each in project.edges("CALLS") if each[1].endswith("::Pen")]
        assert language == "python" or ("Cat", "semantic") in implements

        assert "Makes a noise" in kg.semantic_hover(f"{app}:{call}").contents
        assert [each.path for each in kg.semantic_definition(f"{app}:{call}").places.items] == [library]
        assert kg.semantic_symbols("Dog").places.items[0].name == "Dog"

        # Only another file changes, and the call leads elsewhere.
        old, new = {
            "python": ('"a"]) -> Cat', '"a"]) -> Dog'),
            "typescript": ("a: Cat", "a: Dog"),
            "go": ("[]Cat", "[]Dog"),
        }[language]
        project.replace(library, old, new)
        assert ("CALLS", "Cat.speak", "semantic") not in spoken()
        kg.semantic_refresh()
        assert spoken() == {("CALLS", "Dog.speak", "semantic")}

        def errors():
            return {
                each.line
                for each in kg.semantic_diagnostics(app).diagnostics.items
                if each.severity == "error"
            }

        assert errors() == set()
        with (
            kg._language_server(app) as client,
            client.proposing({library: client.open(library).text.replace("adopt", "take")}),
        ):
            assert any(each.level == "error" for each in client.diagnostics(app))
        assert errors() == set()
        project.replace(app, *mistake)
        assert errors() == {3}
        assert set(project.root.rglob("*")) == written

        # A file that the running server has never seen.
        moved = library.replace("pets", "zoo")
        (project.root / library).rename(project.root / moved)
        text = (project.root / app).read_text()
        project.write({app: text if language == "go" else text.replace("pets", "zoo")})
        assert [each.path for each in kg.semantic_definition(f"{app}:{call}").places.items] == [moved]


def test_references_reach_files_that_no_project_lists(tmp_path, monkeypatch):
    monkeypatch.setenv("KG_SERVERS", SERVERS)
    require("typescript")
    monkeypatch.setattr("kg.ingest.lsp.client.MAX_OPEN", 2)
    users = {f"user{n}.ts": 'import { help } from "./lib";\nhelp();\n' for n in range(5)}
    project = Project(tmp_path / "project").write({"lib.ts": "export function help() {}\n", **users})
    with Workspace.open(project.root, allow_risky_exec=True) as kg:
        assert {each.path for each in kg.semantic_references("help").places.items} == set(users)


# The call in `app`, and a far file that decides where it leads.
FAR = {
    "python": (
        """
        --- pets.py
        from typing import Literal, overload
        class Cat:
            def speak(self): ...
        class Dog:
            def speak(self): ...
        @overload
        def adopt(kind: Literal["cat"]) -> Cat: ...
        @overload
        def adopt(kind: Literal["dog"]) -> Dog: ...
        def adopt(kind: str) -> object: return kind
        --- far.py
        from pets import adopt
        def pick(): return adopt("cat")
        --- near.py
        from far import pick
        def get(): return pick()
        --- app.py
        from near import get
        def run(): get().speak()
        """,
        ("far.py", '"cat"', '"dog"'),
    ),
    "go": (
        """
        --- go.mod
        module example.invalid/pets
        go 1.21
        --- pets.go
        package pets
        type Cat struct{}
        func (Cat) speak() {}
        type Dog struct{}
        func (Dog) speak() {}
        func adopt[T any, L ~[]T](all L) T { return all[0] }
        --- far.go
        package pets
        var all = []Cat{}
        --- near.go
        package pets
        var pet = adopt(all)
        --- app.go
        package pets
        func run() { pet.speak() }
        """,
        ("far.go", "Cat", "Dog"),
    ),
}


@pytest.mark.parametrize("language", FAR)
def test_a_type_that_comes_through_several_files_is_never_stale(language, folder, monkeypatch, go_cache):
    monkeypatch.setenv("KG_SERVERS", SERVERS)
    monkeypatch.setenv("GOCACHE", go_cache)
    require(language)
    files, edit = FAR[language]
    kg = folder.kg = Workspace.open(folder.write(files).root, allow_risky_exec=True)

    def spoken():
        edges = [each for each in everything(kg)["edges"] if each.precision == "semantic"]
        return {each.target.partition("::")[2] for each in edges if each.target.endswith("speak")}

    kg.semantic_refresh()
    assert spoken() == {"Cat.speak"}
    folder.replace(*edit)
    assert spoken() == set()
    kg.semantic_refresh()
    assert spoken() == {"Dog.speak"}
