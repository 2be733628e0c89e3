"""A problem's fix. Its edits quote source, so they are in the records and not in the graph."""

from kg.answers.derived import files_of
from kg.answers.problems.listing import ProblemFix
from kg.model.caller import caller
from kg.model.errors import NotFound, Refused
from kg.model.graph import Node
from kg.model.problems import ANY, Published
from kg.model.secrets import redact
from kg.store.reader import GraphReader
from kg.store.records import Records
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
    return ProblemFix(
        reader.revision, problem.ref, fix.title, fix.safe, problem.path, hashes[problem.path], list(fix.edits)
    )
