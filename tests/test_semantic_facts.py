"""Facts from any provider confirm, correct and retract what syntax found, for as long as they are fresh."""

import random
from unittest import mock

import pytest
from support import everything

from kg import Workspace
from kg.ingest.semantic import overlay
from kg.ingest.semantic.facts import KEPT_VERSIONS, Call, FileFacts, Link, facts_about, forget, store
from kg.ingest.semantic.reach import Reach
from kg.model.graph import CallCounts

FILES = """
--- lib.py
class Cat:
    def __init__(self): ...
    def speak(self): ...
class Dog:
    def speak(self): ...
def make(): ...
--- app.py
from lib import Cat, make
def run(pet):
    pet.speak()
    Cat().speak()
    pet.fly(); pet.fly()
    make()
--- other.py
def idle(): ...
"""
RUN = "symbol:app.py::run"


def lib(name):
    return f"symbol:lib.py::{name}"


def say(project, *calls, provider="checker", precision="semantic", **more):
    with project.kg._reading(None) as [reader]:
        facts = facts_about(reader, "app.py", provider, precision, calls=calls, **more)
    store(project.kg._records, [facts])


def calls_of(project):
    edges = everything(project.kg)["edges"]
    return {
        (edge.label, edge.target.partition("::")[2], edge.provider, edge.lines)
        for edge in edges
        if edge.label in ("CALLS", "MAY_CALL")
    }


@pytest.fixture
def pets(folder):
    return folder.write(FILES)


def test_a_guess_is_settled_and_the_counts_follow(pets):
    assert everything(pets.kg)["calls"]["app.py"] == CallCounts(3, 0, 3)
    say(pets, Call(3, "speak", RUN, (lib("Dog.speak"),)), Call(5, "fly", RUN, (), 2))
    assert {each for each in calls_of(pets) if "speak" in each[1]} == {
        ("CALLS", "Dog.speak", "checker", (3,)),
        ("CALLS", "Cat.speak", "tree-sitter", (4,)),
    }
    now = everything(pets.kg)
    assert now["calls"]["app.py"] == CallCounts(4, 2, 0)
    assert [(site.name, site.external) for site in now["sites"]] == [("fly", True)]


def test_an_edge_is_confirmed_corrected_or_retracted_and_never_doubled(pets):
    say(
        pets,
        Call(4, "Cat", RUN, (lib("Cat"),)),
        Call(4, "speak", RUN, (lib("Dog.speak"),)),
        Call(6, "make", RUN, ()),
    )
    assert {each for each in calls_of(pets) if each[0] == "CALLS"} == {
        ("CALLS", "Cat", "checker", (4,)),
        ("CALLS", "Cat.__init__", "tree-sitter", (4,)),
        ("CALLS", "Dog.speak", "checker", (4,)),
    }
    assert everything(pets.kg)["calls"]["app.py"] == CallCounts(2, 1, 3)


def test_a_retracted_class_takes_its_constructor_along(pets):
    say(pets, Call(4, "Cat", RUN, ()))
    assert {each[1] for each in calls_of(pets) if each[0] == "CALLS"} == {"Cat.speak", "make"}


def test_the_strongest_provider_settles_and_a_weak_one_only_adds(pets):
    say(pets, Call(3, "speak", RUN, (lib("Cat.speak"),)))
    say(pets, Call(3, "speak", RUN, (lib("Dog.speak"),)), provider="tracer", precision="runtime")
    say(pets, Call(6, "make", RUN, ()), provider="hunch", precision="heuristic")
    assert calls_of(pets) >= {
        ("CALLS", "Dog.speak", "tracer", (3,)),
        ("CALLS", "Cat.speak", "tree-sitter", (4,)),
        ("CALLS", "make", "tree-sitter", (6,)),
    }


def test_links_are_added_and_leave_with_their_provider(pets):
    before = everything(pets.kg)["edges"]
    say(pets, links=[Link("REFERENCES", RUN, lib("Dog")), Link("IMPORTS", "file:app.py", "file:lib.py")])
    assert {(e.label, e.lines) for e in everything(pets.kg)["edges"] if e.provider == "checker"} == {
        ("REFERENCES", ()),
        ("IMPORTS", (1,)),
    }
    assert forget(pets.kg._records, ["checker"]) == 1
    assert everything(pets.kg)["edges"] == before


@pytest.mark.parametrize(
    ("path", "old", "new", "stays"),
    [
        ("app.py", "make()", "make( )", False),
        ("lib.py", "class Dog:\n    def speak(self)", "class Dog:\n    def speak(self, loud)", False),
        ("lib.py", "class Dog", "class Wolf", False),
        ("lib.py", "def make(): ...", "def make(): return 1", True),
        ("other.py", "idle", "busy", False),
        ("lib.py", "class Cat:", "\n\nclass Cat:", True),
        ("lib.py", "speak(self): ...", "speak(self): return 1", True),
    ],
)
def test_stale_facts_leave_at_once_and_return_with_an_undo(pets, path, old, new, stays):
    say(pets, Call(3, "speak", RUN, (lib("Dog.speak"),)), files=["other.py"])
    settled, text = ("CALLS", "Dog.speak", "checker", (3,)), (pets.root / path).read_text()
    assert settled in calls_of(pets)
    assert (settled in calls_of(pets.replace(path, old, new))) == stays
    assert settled in calls_of(pets.write({path: text}))


def test_a_file_that_must_be_absent_makes_facts_stale_by_appearing(pets):
    say(pets, Call(6, "make", RUN, ()), files=["setup.cfg"])
    assert "make" not in {each[1] for each in calls_of(pets)}
    assert "make" in {each[1] for each in calls_of(pets.write({"setup.cfg": ""}))}


def test_only_a_few_versions_are_kept_and_the_newest_counts(pets):
    for name in ("Cat", "Dog", "make", "Dog.speak", "Cat.speak", "Dog.speak"):
        say(pets, Call(3, "speak", RUN, (lib(name),)))
        assert {each[1] for each in calls_of(pets) if each[2] == "checker"} == {name}
    assert len(pets.kg._records.all(FileFacts)) == KEPT_VERSIONS


def test_another_process_redoes_only_the_files_that_differ(pets):
    say(pets, Call(3, "speak", RUN, (lib("Dog.speak"),)))
    pets.kg.status()
    for path, redone in (("other.py", []), ("lib.py", ["app.py"])):
        pets.write({path: (pets.root / path).read_text() + "\n"})
        with (
            mock.patch.object(overlay, "_redo", wraps=overlay._redo) as redo,
            Workspace.open(pets.root) as new,
        ):
            assert new.callers("Dog.speak").callers.total == 1
        assert [call.args[2] for call in redo.call_args_list] == redone


def test_what_is_remembered_equals_doing_it_all_again(pets):
    rng = random.Random(7)
    texts = {path: (pets.root / path).read_text() for path in ("lib.py", "app.py", "other.py")}
    for step in range(80):  # enough for parts to be pruned
        path = rng.choice(sorted(texts))
        edits = [texts[path], texts[path].replace("(self)", "(self, x=0)"), f"{texts[path]}# {step}\n"]
        pets.write({path: rng.choice(edits)})
        if rng.random() < 0.3:
            say(pets, Call(3, "speak", RUN, (lib(rng.choice(["Cat.speak", "Dog.speak"])),)))
        remembered = everything(pets.kg)
        pets.kg._database.rows("DELETE FROM revision WHERE length(builder) > 16")
        with mock.patch("kg.store.sqlite.writer.Writer.recall", return_value=None):
            assert everything(pets.kg) == remembered


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("return Cat{}", "println(); return Cat{}", False),
        ("package m", "// Far.\npackage m", False),
        ("pick() Cat", "pick() Dog", True),
        ("friend Cat", "friend Dog", True),
        ("all = []Cat", "all = []Dog", True),
        ("Pet = Cat", "Pet = Dog", True),
        ('"text/template"', '"html/template"', True),
    ],
)
def test_only_the_declarations_of_a_go_neighbour_can_change_a_type(folder, old, new, matters):
    def digest():
        with folder.kg._reading(None) as [reader]:
            return Reach(reader).digest(["app.go"])

    folder.write("""
        --- app.go
        package m
        --- far.go
        package m
        import "text/template"
        type Cat struct{ friend Cat }
        type Pet = Cat
        var all = []Cat{}
        func pick() Cat { return Cat{} }
        """)
    before = digest()
    folder.replace("far.go", old, new)
    assert (digest() != before) == matters
