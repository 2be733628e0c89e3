"""What changed, when, and by whom."""

from collections import Counter

from kg.answers.architecture.churn import hotspots as find_hotspots
from kg.answers.ask.claims import Citation
from kg.answers.ask.inquiry import MAX_COMMITS, Inquiry
from kg.answers.ask.wider import required
from kg.answers.ask.wording import command, listed
from kg.answers.change.diff import diff
from kg.answers.replies import ALL
from kg.model.revision import EMPTY, Commit
from kg.model.text import counted

_FIRST_WRITTEN = ("added", "introduced", "created", "written", "wrote", "authored")
_NO_HISTORY = "the history. It needs git, and there is no commit."


def history(inquiry: Inquiry) -> None:
    subject = required(inquiry) if inquiry.route.subject else None
    if inquiry.route.subject and not subject:
        return
    node = subject and subject.node
    if subject and node and inquiry.route.premise == "removed" and node.path:
        inquiry.say(
            f"{subject.name} has not been removed: it is in `{node.path}`.",
            "contradicted",
            inquiry.cite(node),
        )
    if not inquiry.reader.revision.commit:
        inquiry.doubt(_NO_HISTORY)
        return
    rest = ""
    if node and node.label == "Symbol":
        found, rest = list(inquiry.around.symbol_changes(node)), command("log", node.ref)
        is_whole = bool(found) and found[-1][1] == "added"
    else:
        one = min(subject.paths) if subject and len(subject.paths) == 1 else None
        log = inquiry.around.commits(MAX_COMMITS, one)
        found = [
            (commit, "") for commit, paths in log if one or not subject or subject.paths.intersection(paths)
        ]
        is_whole = len(log) < MAX_COMMITS
    name = subject.name if subject else "The repository"
    if not inquiry.ran("commits that changed", name, found):
        inquiry.say(f"No commit that was read changed {name}. It may be new in the work tree.", "inference")
        return
    leads = [(f"{name} was last changed", found[0][0])] * (len(found) > 1 or not is_whole)
    if is_whole:
        oldest = (f"{name} first appears{' in this file' * bool(rest)}", found[-1][0])
        leads.insert(0 if inquiry.route.verb in _FIRST_WRITTEN else 1, oldest)
    for opening, commit in leads:
        inquiry.say(f"{opening} {_described(commit)}", "source-bound", Citation(commit=commit.id))
    if len(found) > 2:
        authors = listed(
            f"{author} ({count:,})"
            for author, count in Counter(each.author for each, _ in found).most_common()
        )
        inquiry.say(
            f"{'At least ' * (not is_whole)}{counted(len(found), 'commit')} changed it, by {authors}. The"
            " latest:",
            "inference",
        )
        for commit, change in inquiry.first(found, "commits", rest):
            inquiry.detail(
                f"{change.capitalize() or 'Changed'} {_described(commit)}",
                "source-bound",
                Citation(commit=commit.id),
            )
    if not is_whole:
        inquiry.doubt("where it began. Older commits were not read.")


def _described(commit: Commit) -> str:
    return f"on {commit.time[:10]}, in a commit by {commit.author}: “{commit.subject}”"


def changes(inquiry: Inquiry) -> None:
    change = inquiry.around.change
    assert change
    found = diff(change, inquiry.window)
    commit = found.base.commit if found.base.origin == "commit" else None
    base = commit[:10] if commit else EMPTY if found.base.origin == "empty" else found.base.id
    since = f"commit {base}" if commit else found.base.text()
    inquiry.counted("difference since", found.base.id, found.symbols.total + found.files.total)
    if not (found.symbols.total or found.files.total):
        inquiry.say(f"Nothing has changed since {since}, apart from any comments and layout.", "inference")
        return
    counts = [f"{counted(each.count, 'symbol')} {each.change}" for each in found.symbol_counts]
    inquiry.say(
        f"Since {since}, {counted(len(change.files), 'file')}"
        f" changed{', with ' * bool(counts)}{listed(counts)}.",
        "inference",
    )
    after = (found.revision.commit or "")[:10]
    page = found.symbols if found.symbols.total else found.files
    for each in page.items:
        item = each.item
        what = f"has a new {listed(each.changed)}" if each.change == "changed" else f"was {each.change}"
        statement = f"The {item.kind} `{item.ref}` {what}{f' from `{each.was}`' * bool(each.was)}."
        if each.change == "removed":
            inquiry.detail(statement, "inference")
        else:
            inquiry.detail(
                statement, "source-bound", inquiry.place(item.path, item.line, item.line and item.end_line)
            )
    inquiry.left_out(
        page.total - len(page.items),
        "changes",
        f"diff {base}{f' {after}' * (found.revision.origin == 'commit')}",
    )


def hotspots(inquiry: Inquiry) -> None:
    commits = inquiry.changed_paths()
    found = find_hotspots(inquiry.reader, commits, ALL).hotspots.items
    if not inquiry.ran("hotspots", "", found):
        inquiry.doubt(
            "what changes most. No source file is in two small commits." if commits else _NO_HISTORY
        )
        return
    inquiry.say(f"In the last {counted(len(commits), 'commit')}, these files changed most:", "inference")
    for each in inquiry.first(sorted(found, key=lambda each: -each.commits), "files", "hotspots"):
        statement = (
            f"`{each.path}` changed in {counted(each.commits, 'commit')}, and has"
            f" {counted(each.dependents, 'dependent')}."
        )
        inquiry.detail(statement, "inference", inquiry.place(each.path))
