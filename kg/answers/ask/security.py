"""Where a security review should start. Nothing here shows that code is safe, or that it is not."""

import re

from kg.answers.ask.inquiry import Inquiry, core_first
from kg.answers.ask.subjects import find_subject, tell_of_namesakes
from kg.answers.ask.usage import calls_written
from kg.answers.ask.wider import by_words, not_found
from kg.answers.ask.wording import agreeing, listed, named
from kg.answers.change.risk import SECURITY_WORDS
from kg.answers.derived import file_at, text_of
from kg.answers.replies import in_reading_order
from kg.model.digraph import reachable
from kg.model.graph import Node
from kg.model.secrets import REDACTED, redact
from kg.model.text import counted
from kg.model.words import count_words
from kg.store.screening.reader import unscreened

# Calls out of the repository that are dangerous with untrusted input, as they are written.
_SINKS = {
    "runs text as code": "eval exec Function vm.runInNewContext instance_eval",
    "starts a process": "os.system os.popen subprocess.run subprocess.call subprocess.Popen"
    " subprocess.check_output subprocess.check_call exec.Command"
    " exec.CommandContext execSync spawnSync shell_exec popen",
    "builds objects from data": "pickle.loads pickle.load marshal.loads yaml.load"
    " Marshal.load unserialize readObject",
    "marks text as safe HTML": "Markup mark_safe template.HTML insertAdjacentHTML",
    "uses a weak hash": "md5 sha1 md5.New md5.Sum sha1.New sha1.Sum",
    "copies without a bound": "strcpy strcat gets",
}
_DEPTH, _MAX_NODES, _MAX_SCANNED = 3, 3000, 3000


def security(inquiry: Inquiry) -> None:
    reader, phrase = inquiry.reader, inquiry.route.subject
    subject = find_subject(inquiry, phrase)
    if phrase and not subject and inquiry.route.rule.startswith("wording"):
        not_found(inquiry, phrase)
        return
    paths = inquiry.own_code()
    reached: set[str] | None = None
    if subject:
        tell_of_namesakes(inquiry, subject)
        paths = sorted(subject.paths) or [subject.node.path or ""]
        reached = reachable(
            (node.id for node in subject.inside(reader)),
            lambda ids: (node.id for _, node in reader.neighbours(ids, "out", ["CALLS"])),
            enough=_MAX_NODES,
            depth=0 if subject.paths else _DEPTH,
        )
    scope = (
        "the code outside tests and examples"
        if not subject
        else subject.name + " and what it calls" * (not subject.paths)
    )
    _secrets(inquiry, paths, subject.node if subject and not subject.paths else None)
    _sinks(inquiry, reached, scope)
    if not subject or subject.paths:
        _surface(inquiry, paths)
    if phrase and not subject:
        inquiry.wider_search = lambda: by_words(inquiry, phrase)
    inquiry.doubt(
        "that it is safe, or that it is not. The graph does not follow data, so these are places to review."
    )


def _sinks(inquiry: Inquiry, reached: set[str] | None, scope: str) -> None:
    dangers = {call: danger for danger, calls in _SINKS.items() for call in calls.split()}
    sites = inquiry.reader.sites_named({call.rpartition(".")[2] for call in dangers}, external=True)
    sites = [site for site in sites if site.is_call and (reached is None or site.source in reached)]
    found = [
        (node, line, call)
        for call in dangers
        for node, line in calls_written(
            inquiry, [site for site in sites if site.name == call.rpartition(".")[2]], _written(call)
        )
        if reached is not None or not any(core_first(node))
    ]
    if not inquiry.ran("dangerous calls in", scope, found):
        inquiry.say(f"No call of a known dangerous function was found in {scope}.", "inference")
        return
    inquiry.say(
        f"In {scope}, {agreeing(len(found), 'call needs', 'calls need')} care with untrusted input.",
        "inference",
    )
    for node, line, call in inquiry.first(found, "calls"):
        inquiry.detail(
            f"{named(node)} calls `{call}`, which {dangers[call]}.",
            "source-bound",
            inquiry.place(node.path, line),
        )


def _written(call: str) -> str:
    """`exec` alone runs code, and `pattern.exec` does not."""
    return (
        (r"(?<![\w.])" if call in ("eval", "exec", "Function", "gets") else r"\b") + re.escape(call) + r"\b"
    )


def _secrets(inquiry: Inquiry, paths: list[str], within: Node | None) -> None:
    """Their places only."""
    found = [
        inquiry.place(path, number)
        for path in paths[:_MAX_SCANNED]
        for number in _lines_with_secrets(inquiry, path)
        if not within or (within.line or 0) <= number <= (within.end_line or 0)
    ]
    if inquiry.ran("credentials in", counted(len(paths[:_MAX_SCANNED]), "file"), found):
        inquiry.say(
            f"{agreeing(len(found), 'line seems', 'lines seem')} to hold a credential.", "conjecture", *found
        )
    if len(paths) > _MAX_SCANNED:
        inquiry.doubt(
            f"whether the other {len(paths) - _MAX_SCANNED:,} files hold credentials. Ask about a folder."
        )


def _lines_with_secrets(inquiry: Inquiry, path: str) -> list[int]:
    """A model's reader has redacted them already, and a file may have the word for that of its own."""
    if REDACTED not in (shown := redact(inquiry.source(path))):
        return []
    store = unscreened(inquiry.reader)
    written = set(text_of(store, file_at(store, path)).split("\n"))
    return [n for n, line in enumerate(shown.split("\n"), 1) if REDACTED in line and line not in written]


def _surface(inquiry: Inquiry, paths: list[str]) -> None:
    wanted = set(paths)
    routes = sorted(
        (node for node in inquiry.reader.nodes_labelled(["Route"]) if node.path in wanted),
        key=in_reading_order,
    )
    if inquiry.ran("routes", "", routes):
        inquiry.say(
            f"Requests come in through {listed(map(named, routes), 4)}.",
            "source-bound",
            *map(inquiry.cite, routes),
        )
    counts = inquiry.reader.word_counts(SECURITY_WORDS).counts.values()
    sensitive = [path for path in paths if SECURITY_WORDS.intersection(count_words(path.encode()))]
    sensitive.sort(key=lambda path: -sum(each.get(path, 0) for each in counts))
    if inquiry.ran("files named for security", "", sensitive):
        inquiry.say(
            f"By its name, code that deals with security is in {listed(f'`{path}`' for path in sensitive)}.",
            "conjecture",
        )
