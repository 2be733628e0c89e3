"""Refactors and feedback from pyright, Ruff and TypeScript themselves, on text with emoji and CRLF."""

import pytest
from support import Project, split_files
from test_changes import MODEL, disk, edit
from test_real_servers import SERVERS, require

from kg import Workspace
from kg.actions.changes.draft import Draft
from kg.actions.changes.refactors import TextEdit, WorkspaceEdit, draft_edits, edited
from kg.actions.trust import NeedsApproval
from kg.ingest.lsp.protocol import Position, Range
from kg.model.caller import called_by
from kg.model.errors import KgError, Refused

PYTHON = """
    --- pyproject.toml
    [tool.pyright]
    include = ["pets.py", "my app.py"]
    --- pets.py
    LABEL = "😀😀"
    def speak(times: int) -> str:
        return "😀" * times
    --- my app.py
    from pets import speak
    said = "😀👩‍👩‍👧" + speak(1) + "é" + speak(2)
    --- extra/use.py
    from pets import speak
    print("😀", speak(1))
    --- extra/messy.py
    def speak(): ...  # another
    --- messy.py
    import sys
    import re, os
    x  =  {'😀':sys.argv}
"""
TYPESCRIPT = """
    --- tsconfig.json
    {"compilerOptions": {"strict": true}}
    --- pets.ts
    export const LABEL = "😀😀"; export function speak(times: number): string {
      return "😀".repeat(times);
    }
    export const other = 1;
    --- my app.ts
    import { speak } from "./pets";
    export const said = "😀👩‍👩‍👧" + speak(1) + "é" + speak(2);
    --- messy.ts
    import { other, LABEL } from "./pets";
    export const x  =  ["😀",LABEL,speak];
"""


def opened(tmp_path, monkeypatch, language, files):
    monkeypatch.setenv("KG_SERVERS", SERVERS)
    require(language)
    project = Project(tmp_path / "a café")
    project.write({path: text.replace("\n", "\r\n") for path, text in split_files(files).items()})
    for path in project.root.glob("my app.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    project.kg = Workspace.open(project.root, allow_risky_exec=True)
    return project


def applied(project, preview, path):
    project.kg.changes_apply(preview.change_set.id)
    return (project.root / path).read_bytes().decode()


def rename_and_feedback(project, ending, signature):
    before = disk(project.root)
    preview = project.kg.refactor_rename(f"my app.{ending}:2:{20 + 13 * (ending == 'ts')}", "shout")
    assert (disk(project.root), preview.effects.broken.items) == (before, [])
    reply = project.kg.changes_apply(preview.change_set.id)
    assert (reply.observation.introduced.items, len(reply.observation.checked_by)) == ([], 1)
    expected = {
        path: (data and (data if "messy" in path else data.replace(b"speak", b"shout")), mode)
        for path, (data, mode) in before.items()
    }
    assert disk(project.root) == expected
    project.kg.changes_undo(preview.change_set.id)
    broke = project.kg.file_edit(**edit(project, f"pets.{ending}", *signature))
    errors = [each for each in broke.observation.introduced.items if each.path == f"my app.{ending}"]
    assert len(errors) == 2
    assert len(project.kg.problems([f"my app.{ending}"]).problems.items) == 2
    mended = project.kg.changes_undo(broke.change_set.id).observation
    assert (mended.introduced.items, mended.resolved.items) == ([], broke.observation.introduced.items)
    assert project.kg.problems([f"my app.{ending}"]).problems.items == []


def test_python(tmp_path, monkeypatch):
    with opened(tmp_path, monkeypatch, "python", PYTHON) as project:
        kg = project.kg
        rename_and_feedback(project, "py", ("times: int", "times: str"))
        assert "import sys\r\nx" in applied(project, kg.refactor_fix("messy.py", "f401"), "messy.py")
        project.write({"messy.py": "import sys\r\nimport os\r\nx  =  {'😀':(sys, os)}\r\n"})
        assert applied(project, kg.refactor_imports(["messy.py"]), "messy.py").startswith(
            "import os\r\nimport sys"
        )
        assert applied(project, kg.refactor_format(["messy.py"]), "messy.py").endswith(
            'x = {"😀": (sys, os)}\r\n'
        )
        assert kg.refactor_format(["messy.py"]).change_set is None


def test_typescript(tmp_path, monkeypatch):
    with opened(tmp_path, monkeypatch, "typescript", TYPESCRIPT) as project:
        kg = project.kg
        rename_and_feedback(project, "ts", ("times: number", "times: string"))
        [action] = kg.refactor_actions("messy.ts:2").actions.items[:1]
        by_code, by_title = (
            kg.refactor_fix("messy.ts", "TS2304"),
            kg.refactor_action("messy.ts:2", action.title),
        )
        assert by_code.change_set.id == by_title.change_set.id
        applied(project, by_code, "messy.ts")
        applied(project, kg.refactor_imports(["messy.ts"]), "messy.ts")
        assert applied(project, kg.refactor_format(["messy.ts"]), "messy.ts") == (
            'import { LABEL, speak } from "./pets";\r\nexport const x = ["😀", LABEL, speak];\r\n'
        )


def test_a_rename_reaches_no_sibling_no_ignored_file_and_no_secret(tmp_path, monkeypatch):
    files = """
        --- tsconfig.json
        {"include": [".", "../sibling"]}
        --- lib.ts
        export const shared = 1, guarded = 2;
        export const password = "hunter2-x9Q";
        --- hidden.ts
        import { guarded } from "./lib";
        --- .aiignore
        hidden.ts
        --- ../sibling/use.ts
        import { shared } from "../a café/lib";
    """
    with opened(tmp_path, monkeypatch, "typescript", files) as project, called_by(MODEL):
        for symbol, why in {
            "shared": "outside the repository",
            "guarded": "aiignore",
            "password": "secret",
        }.items():
            with pytest.raises(Refused, match=why):
                project.kg.refactor_rename(f"lib.ts::{symbol}", "renamed")


def test_ruff_reads_the_projects_settings_only_once_approved(folder):
    folder.write({"a.py": "x = 'a'\ny=1\n", "ruff.toml": '[format]\nquote-style = "single"\n'})
    with pytest.raises(NeedsApproval) as raised:
        folder.kg.refactor_format(["a.py"])
    folder.kg.trust_approve(raised.value.ids)
    assert applied(folder, folder.kg.refactor_format(["a.py"]), "a.py") == "x = 'a'\ny = 1\n"


def at(line, start, end, text):
    return TextEdit(Range(Position(line, start), Position(line, end)), text)


def test_text_edits_follow_the_protocol():
    edits = [at(1, 2, 3, "B"), at(0, 0, 0, "1"), at(0, 0, 0, "2"), at(0, 2, 99, "A"), at(9, 0, 0, "!")]
    assert edited("😀a\r\n😀b\r", edits) == "12😀A\r\n😀B\r!"
    with pytest.raises(KgError, match="overlap"):
        edited("abc", [at(0, 0, 2, ""), at(0, 1, 3, "")])


@pytest.mark.parametrize(
    "uri", ["{root}-twin/a.py", "{root}/../a.py", "{root}/%2e%2e/a.py", "{root}/.git/config", "untitled:a"]
)
def test_a_servers_edit_is_contained_like_any_other(project, uri):
    asked = WorkspaceEdit({uri.format(root=project.root.as_uri()): [at(0, 0, 0, "x")]})
    with pytest.raises(Refused):
        draft_edits(Draft(project.kg._access()[0]), [asked])


def test_a_server_that_is_too_slow_gives_way_to_ruff(tmp_path, monkeypatch):
    monkeypatch.setattr("kg.actions.changes.diagnostics.SERVER_SECONDS", 0)
    with opened(tmp_path, monkeypatch, "python", PYTHON) as project:
        seen = project.kg.file_edit(**edit(project, "pets.py", "* times", "* typo")).observation
    assert ([each.code for each in seen.introduced.items], "took over 0 s" in seen.notes[0]) == (
        ["F821"],
        True,
    )


def test_what_a_server_says_of_an_outdated_file_is_dropped(folder, monkeypatch):
    from kg.actions.changes import diagnostics

    real = diagnostics.diagnostics_of

    def racing(client, path):
        found = real(client, path)
        folder.write({"a.py": "saved = 'meanwhile'\n"})
        return found

    monkeypatch.setattr(diagnostics, "diagnostics_of", racing)
    seen = folder.write({"a.py": "x = 1\n"}).kg.file_edit(**edit(folder, "a.py", "1", "typo")).observation
    assert (seen.introduced.items, folder.kg.problems().problems.items) == ([], [])
    assert "left out" in seen.notes[-1]
