"""The work tree as it would be with other contents."""

from collections.abc import Iterator, Mapping, Sequence

from kg.model.revision import is_ai_ignore
from kg.repo.location import Location
from kg.repo.settings import SETTINGS_PATH, select
from kg.repo.snapshot import MAX_FILE_BYTES, Snapshot, name_content, name_large
from kg.repo.worktree import NEVER_INDEXED


def proposed(location: Location, present: Snapshot, contents: Mapping[str, bytes | None]) -> Snapshot:
    """A new file counts if today's ignore files and settings would let it be indexed."""

    def read(paths: Sequence[str]) -> Iterator[bytes | None]:
        others = present.read([path for path in paths if path not in contents])
        return (contents[path] if path in contents else next(others) for path in paths)

    new = [
        path for path in contents.keys() - present.files.keys() if NEVER_INDEXED.isdisjoint(path.split("/"))
    ]
    ignored = location.git.ignored(new) if new else set()
    new = [path for path in new if path not in ignored or is_ai_ignore(path)]
    indexed = {*select(new, next(present.read([SETTINGS_PATH]))), *contents.keys() & present.files.keys()}
    files = dict(present.files)
    for path in indexed:
        if (data := contents[path]) is None:
            files.pop(path, None)
        else:
            content = name_content(data)
            files[path] = content if len(data) <= MAX_FILE_BYTES else name_large(len(data), content)
    return Snapshot(files, present.commit, read, present.executables)
