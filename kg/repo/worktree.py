"""Reads the files on disk as a snapshot, doing as little as is safe when few have changed."""

import hashlib
import marshal
import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from kg.model.errors import KgError
from kg.model.revision import AI_IGNORE, is_ai_ignore
from kg.repo import snapshot, submodules
from kg.repo.git import finish, split
from kg.repo.location import Location, stat_cache_name, write_atomically
from kg.repo.settings import SETTINGS_PATH, select
from kg.repo.snapshot import Snapshot
from kg.repo.watch import Changes, Watcher, can_watch

# Left out unless git tracks them, even where no ignore file says so.
NEVER_INDEXED = frozenset({"node_modules", ".venv", "venv", "__pycache__", ".tox", "site-packages"})
_SAVE_AFTER = 16  # so many files are quicker to hash again than the whole cache is to write
_SCAN_AFTER = 1000  # new files; only a scan forgets those that have gone again

Stamp = tuple[int, int, int, int]


class WorkTree:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._root = os.path.join(location.root, "")
        self._cache_path = os.path.join(location.state, stat_cache_name(location.root))
        self._cache: dict[str, tuple[Stamp, str]] = {}
        self._unsaved = self._arrivals = 0
        self._last: Snapshot | None = None
        self._listed: set[str] = set()
        self._hard_linked: set[str] = set()  # writes through their other names raise no event here
        self._submodules: dict[str, str] = {}
        self._executables: set[str] = set()
        self._indexed_executables: set[str] | None = None  # where the disk's modes mean nothing
        self._watcher: Watcher | None = None
        self._wants_watcher = False
        self._rule_files: list[str] = []
        self._rule_stamps: list[Stamp | None] = []
        self._head_stamps: list[Stamp | None] = []

    def snapshot(self) -> Snapshot:
        """The files as they are now. While nothing changes, it is the same object."""
        try:
            files, commit = self._follow() if self._watcher else self._scan()
        except BaseException:
            self._drop_watcher()  # its events are spent
            raise
        files, last = self._with_submodules(files), self._last
        marked = self._executables if self._indexed_executables is None else self._indexed_executables
        executables = frozenset(path for path in marked if path in files)
        is_same = last and (commit, executables) == (last.commit, last.executables)
        if last is None or not is_same or (files is not last.files and files != last.files):
            self._last = last = Snapshot(files, commit, self._read_all, executables)
        if self._unsaved > _SAVE_AFTER:
            self._unsaved = 0
            with suppress(OSError):  # only a cache
                write_atomically(self._cache_path, marshal.dumps(self._cache))
        return last

    def watch(self) -> None:
        """From the next snapshot on, follow change events where the system gives reliable ones."""
        self._wants_watcher = can_watch(self._location.root)

    def close(self) -> None:
        self._wants_watcher = False
        self._drop_watcher()

    def _with_submodules(self, files: dict[str, str]) -> dict[str, str]:
        """A checkout in one raises no event here, so each is looked at every time."""
        moved = {
            path: content
            for path, indexed in self._submodules.items()
            if files.get(path, "").startswith(snapshot.NESTED)
            and files[path] != (content := self._submodule_content(path, indexed))
        }
        return files | moved if moved else files

    def _submodule_content(self, path: str, indexed: str) -> str:
        return snapshot.NESTED + (submodules.checked_out(self._root + path) or indexed)

    def _drop_watcher(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def _scan(self, changes: Changes | None = None) -> tuple[dict[str, str], str | None]:
        """Lists the files anew. Given all the `changes` since the last snapshot, it examines only those."""
        if self._wants_watcher:
            try:
                return self._scan_and_watch(changes and self._untouched(changes))
            except OSError:  # out of watches
                self.close()
        return self._list_and_examine(None)

    def _untouched(self, changes: Changes) -> dict[str, str]:
        assert self._watcher and self._last
        files = self._last.files
        return {
            path: files[path]
            for path in self._watcher.untouched(files, changes)
            if snapshot.was_read(files[path]) and path not in self._hard_linked
        }

    def _scan_and_watch(self, untouched: dict[str, str] | None) -> tuple[dict[str, str], str | None]:
        if self._watcher is None:
            self._rule_files = self._find_rule_files()
            self._rule_stamps = stamps(self._rule_files)
            self._watcher = Watcher(self._location.root, self._location.git, NEVER_INDEXED)
        self._head_stamps = stamps(self._head_files())
        self._watcher.cover(self._listed)
        while True:  # a folder's files count only if they were listed after its watch was set
            found = self._list_and_examine(untouched)
            if not self._watcher.cover(self._listed):
                return found

    def _follow(self) -> tuple[dict[str, str], str | None]:
        assert self._watcher and self._last
        changes = self._watcher.changes()
        if changes.lost_track or stamps(self._rule_files) != self._rule_stamps:
            self._drop_watcher()
            return self._scan()
        if changes.folders or stamps(self._head_files()) != self._head_stamps:
            return self._scan(changes)
        if arrived := [path for path in changes.made - self._listed if os.path.lexists(self._root + path)]:
            # Beside a listed file it can only be ignored or not. Elsewhere it may be another repository's.
            folders = {path.rpartition("/")[0] for path in self._listed}
            is_elsewhere = any(path.rpartition("/")[0] not in folders for path in arrived)
            self._arrivals += len(arrived)
            if is_elsewhere or self._arrivals > _SCAN_AFTER:
                return self._scan(changes)
            wanted = set(arrived) - self._location.git.ignored(arrived)
            wanted.update(filter(is_ai_ignore, arrived))
            self._listed.update(select(list(wanted), self._read(SETTINGS_PATH)))
        files = self._last.files
        if paths := (changes.touched & self._listed) | self._hard_linked:
            found = snapshot.set_aside_bad_names(self._examine(paths))
            paths = set(snapshot.set_aside_bad_names(dict.fromkeys(paths, "")))
            if any(files.get(path) != found.get(path) for path in paths):
                files = files | found
                for path in paths - found.keys():
                    files.pop(path, None)
        return files, self._last.commit

    def _list_and_examine(self, untouched: dict[str, str] | None) -> tuple[dict[str, str], str | None]:
        git = self._location.git
        # A personal list of what models may not read counts too.
        excludes = [*(f"--exclude={name}/" for name in NEVER_INDEXED), f"--exclude=!{AI_IGNORE}"]
        with (
            git.start("ls-files", "-z", "--cached", "--others", "--exclude-standard", *excludes) as listing,
            git.start_resolving("HEAD") as head,
        ):
            if self._last is None:
                with suppress(OSError, EOFError, ValueError, TypeError), open(self._cache_path, "rb") as file:
                    self._cache = marshal.loads(file.read())
            unchanged = untouched or self._unchanged()  # while git walks the folders
            paths = [path.rstrip("/") for path in split(finish(listing))]
            commit = finish(head).decode().strip() or None
        if own := self._location.own_state_folder:
            paths = [path for path in paths if not path.startswith(own)]
        self._listed = set(select(paths, self._read(SETTINGS_PATH)))
        self._hard_linked &= self._listed
        self._arrivals = 0
        for path in self._cache.keys() - self._listed:
            del self._cache[path]
        files = unchanged | self._examine(sorted(self._listed - unchanged.keys()))  # in order, for the digest
        for path in unchanged.keys() - self._listed:
            del files[path]
        # Git still lists tracked files below a folder that has become a link, perhaps out of the tree.
        if links := tuple(path + "/" for path, content in files.items() if content.startswith(snapshot.LINK)):
            files = {path: content for path, content in files.items() if not path.startswith(links)}
        has_list = os.path.exists(self._root + submodules.LIST)
        nested = [path for path, content in files.items() if content == snapshot.NESTED] if has_list else []
        self._submodules = submodules.in_index(git, nested) if nested else {}
        self._indexed_executables = git.executables() if self._ignores_modes() else None
        return snapshot.set_aside_bad_names(files), commit

    def _ignores_modes(self) -> bool:
        """Git notes so in a new repository on a disk that keeps no modes, such as a Windows drive."""
        with suppress(OSError):
            return b"\tfilemode = false" in read_file(f"{self._location.common_dir}/config").lower()
        return False

    def _unchanged(self) -> dict[str, str]:
        found, root, lstat = {}, self._root, os.lstat
        for path, (stamp, content) in self._cache.items():
            try:
                status = lstat(root + path)
            except OSError:
                continue
            if _stamp(status) == stamp and status.st_nlink == 1:
                found[path] = content
                if status.st_mode & stat.S_IXUSR:
                    self._executables.add(path)
        return found

    def _examine(self, paths: Iterable[str]) -> dict[str, str]:
        found = {}
        for path in paths:
            try:
                content = self._name_content(path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                content = f"{snapshot.UNREADABLE}{error.strerror}"
            if content:
                found[path] = content
        return found

    def _name_content(self, path: str) -> str | None:
        now, status = time.time_ns(), os.lstat(self._root + path)
        self._executables.discard(path)
        if stat.S_ISLNK(status.st_mode):
            return snapshot.LINK + snapshot.name_content(os.fsencode(os.readlink(self._root + path)))
        if stat.S_ISDIR(status.st_mode):  # a submodule, or a tracked file that a folder has replaced
            inside = os.listdir(self._root + path)
            return snapshot.NESTED if not inside or ".git" in inside else None
        if not stat.S_ISREG(status.st_mode):
            return snapshot.UNREADABLE + "it is not a regular file"
        if status.st_mode & stat.S_IXUSR:
            self._executables.add(path)
        if status.st_nlink > 1:
            self._hard_linked.add(path)
        if status.st_size > snapshot.MAX_HASHED_BYTES:
            return snapshot.name_large(status.st_size)
        if (cached := self._cache.get(path)) and cached[0] == _stamp(status):
            return cached[1]
        if status.st_size > snapshot.MAX_FILE_BYTES:
            with open(_opened(self._root + path), "rb") as file:
                content = snapshot.name_large(status.st_size, hashlib.file_digest(file, "sha256").hexdigest())
        else:
            content = snapshot.name_content(read_file(self._root + path))
        # A second write within one tick of the file system's clock would leave the stamp as it is.
        tick = 50_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        if now - status.st_ctime_ns > tick:
            self._cache[path] = _stamp(status), content
            self._unsaved += 1 + _SAVE_AFTER * (status.st_size > snapshot.MAX_FILE_BYTES)
        return content

    def _read(self, path: str) -> bytes | None:
        try:
            return read_file(self._root + path)
        except OSError:
            return None

    def _read_all(self, paths: Sequence[str]) -> Iterator[bytes | None]:
        return map(self._read, paths)

    def _find_rule_files(self) -> list[str]:
        """The files, other than `.gitignore`, that decide what is listed."""
        location = self._location
        user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        files = [
            self._root + SETTINGS_PATH,
            os.path.join(location.common_dir, "info", "exclude"),
            os.path.join(location.common_dir, "config"),
            os.path.expanduser("~/.gitconfig"),
            os.path.join(user, "git", "config"),
            os.path.join(user, "git", "ignore"),
        ]
        with suppress(KgError):
            configured = split(location.git.run("config", "-z", "--path", "--get", "core.excludesFile"))
            files += [os.path.join(self._root, path) for path in configured]
        return files

    def _head_files(self) -> list[str]:
        """The files that change when git's index or the checked-out commit does."""
        own, common = self._location.git_dir, self._location.common_dir
        branch = (self._read_head().partition("ref:")[2].strip()) or "HEAD"
        shared = (f"{common}/{name}" for name in (branch, "packed-refs", "reftable/tables.list"))
        return [f"{own}/HEAD", f"{own}/index", *shared]

    def _read_head(self) -> str:
        with suppress(OSError):
            return os.fsdecode(read_file(f"{self._location.git_dir}/HEAD"))
        return ""


def _opened(path: str) -> int:
    # The file may have become a link or a pipe since it was examined.
    flags = sum(getattr(os, name, 0) for name in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    return os.open(path, flags)


def read_file(path: str) -> bytes:
    descriptor = _opened(path)
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, snapshot.MAX_FILE_BYTES))
    finally:
        os.close(descriptor)


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def stamps(paths: Iterable[str]) -> list[Stamp | None]:
    found: list[Stamp | None] = []
    for path in paths:
        try:
            found.append(_stamp(os.stat(path)))
        except OSError:
            found.append(None)
    return found
