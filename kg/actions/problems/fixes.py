"""A problem's fix. Its edits quote source, so they are in the records and not in the graph."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from kg.actions.changes.draft import Draft
from kg.answers.derived import files_of
from kg.answers.problems.replies import ProblemFix
from kg.model.caller import caller
from kg.model.errors import NotFound, Refused
from kg.model.graph import Node
from kg.model.problems import ANY, Published
from kg.model.secrets import REDACTED, redact
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.screening.hashes import shown_hash
from kg.store.screening.reader import is_hidden


def fix_of(records: Records, reader: GraphReader, problem: Node) -> ProblemFix:
    if not problem.get("current"):
        raise Refused(f"{problem.ref} is stale, so no fix is known to fit. Run its producer again.")
    if is_hidden(reader, problem.path):
        raise Refused("It is in a file that .aiignore covers.")
    hashes = {path: file.get("sha256") for path, file in files_of(reader).items()} | {ANY: reader.revision.id}
    versions = (each.version_for(hashes) for each in records.all(Published) if each.path == problem.path)
    found = (each for version in versions if version.holds(hashes) for each in version.placed())
    fix = next((each.found.fix for each in found if each.id == problem.ref), None)
    if not (fix and problem.path):
        raise NotFound(f"{problem.get('producer')} offers no fix for {problem.ref}.")
    if caller().is_model and any(redact(each.text) is not each.text for each in fix.edits):
        raise Refused("Its fix holds a secret, and would break the file if that were redacted.")
    sha256 = shown_hash(reader, files_of(reader)[problem.path]) or ""
    return ProblemFix(
        reader.revision, problem.ref, fix.title, fix.safe, problem.path, sha256, list(fix.edits)
    )


def draft_fixes(draft: Draft, fixes: Sequence[ProblemFix]) -> None:
    for (path, sha256), own in groupby(sorted(fixes, key=_file), _file):
        with draft.editing(path, sha256) as text:
            text.replace(_fixed(text.text, list(own)))


def _file(fix: ProblemFix) -> tuple[str, str]:
    return fix.path, fix.sha256


def _fixed(text: str, fixes: Sequence[ProblemFix]) -> str:
    """Every edit's place is in the text as it is. One that two fixes share is made once."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + min(column - 1, len(lines[line - 1])) if line <= len(lines) else len(text)

    spans = {}
    for fix in fixes:
        for each in fix.edits:
            # Its columns count the real text, of which a model's draft has only the redacted form.
            if caller().is_model and any(REDACTED in line for line in lines[each.line - 1 : each.end_line]):
                raise Refused(
                    f"The fix of {fix.id} is on a line with a secret, which only a person can edit."
                )
            spans[offset(each.line, each.column), offset(each.end_line, each.end_column), each.text] = fix.id
    pieces, done, last = [], 0, ""
    for (start, end, new), id in sorted(spans.items(), key=lambda each: each[0][:2]):
        if start < done:
            raise Refused(f"The fixes of {last} and {id} overlap. Apply one, and run its producer again.")
        pieces += [text[done:start], new]
        done, last = end, id
    return "".join([*pieces, text[done:]])
