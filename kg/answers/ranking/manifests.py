"""The manifests that a goal about a dependency points at. The word index has only source."""

import re

from kg.answers.derived import files_of, is_manifest, per_revision, text_of
from kg.answers.ranking.goal import Goal
from kg.model.graph import Node
from kg.store.reader import GraphReader

_NAME = r"@?[a-z][\w./-]{0,100}\w"
_ASKED = re.compile(
    rf"\b(?:bump|upgrade|downgrade|(?:un)?pin)[sd]? (?:the )?({_NAME})(?:(?:,| and) ({_NAME}))?"
    rf"|\bupdate[sd]? (?:the )?({_NAME})(?: (?:to|from) v?\d|\.?$)"
    rf"|\b(?:update|drop|remove) (?:the )?({_NAME}) dependency|\bdependency on ({_NAME})"
)
_LOCK = re.compile(r"[.-]lock(\.\w+)?$|\.sum$")  # a tool writes these
_MAX_MANIFESTS, _MAX_NAMES = 200, 20


def declaring(reader: GraphReader, goal: Goal) -> dict[str, int]:
    """By path, the outermost first, the line that declares a package that the goal asks to change."""
    asked = _ASKED.findall(goal.text.partition("\n")[0].lower())[:_MAX_NAMES]
    if not (names := "|".join(re.escape(name) for found in asked for name in found if name)):
        return {}
    # With a version or a constraint after it, or as Maven has it. Prose in a manifest has neither.
    declared = re.compile(
        rf"""(?<![\w.-])(?:{names})(?:\[[\w,-]*\]|/v\d+)?"""
        r"""(?:["']? ?[:=,]? ?(?:\{ ?version ?= ?)?["']?[\^~<>=!@ ]*v?(?<![\w-]{2})\d|</artifactid>)"""
    )
    found = {}
    for file in _manifests(reader):
        text = text_of(reader, file).lower()
        if match := declared.search(text):
            found[file.ref] = text.count("\n", 0, match.start()) + 1
    return found


@per_revision
def _manifests(reader: GraphReader) -> list[Node]:
    files = files_of(reader)
    paths = [path for path in files if is_manifest(path) and not _LOCK.search(path)]
    return [files[path] for path in sorted(paths, key=lambda path: (path.count("/"), path))[:_MAX_MANIFESTS]]
