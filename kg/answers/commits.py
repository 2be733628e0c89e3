"""The commits before a revision."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from kg.answers.replies import Answer, Page, Window
from kg.model.revision import Ancestry, Commit, Revision


class ListedCommit(Struct):
    commit: Commit
    parents: list[str]
    readable: bool  # a team's store has only those that were pushed

    def text(self) -> str:
        commit = self.commit
        return f"{commit.id[:10]} {commit.time} {commit.subject}" + " (not pushed)" * (not self.readable)


class CommitList(Answer):
    commits: Page[ListedCommit]  # its total counts only as far as was read: one past the page

    def lines(self) -> Iterator[str]:
        if not self.commits.total:
            yield "There is no commit."
        yield from map(ListedCommit.text, self.commits.items)
        if self.commits.next_offset is not None:
            yield f"… more: ask again with offset {self.commits.next_offset}"


def commit_list(
    revision: Revision, ancestry: Ancestry, readable: Collection[str], window: Window
) -> CommitList:
    def listed(entry: tuple[Commit, list[str]]) -> ListedCommit:
        commit, parents = entry
        return ListedCommit(commit, parents, commit.id in readable)

    return CommitList(revision, window.page(ancestry, listed))
