"""Tells which files may have changed since it was last asked.

Linux queues an inotify event before the write that caused it returns. Emptying the queue at the
start of a request therefore misses nothing, which no background watcher can promise.
"""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

from kg.repo.git import Git

# On any other file system (NFS, FUSE, a container's shared folder), writes can bypass this kernel.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


class Changes(NamedTuple):
    touched: set[str]  # written, removed or made
    made: set[str]
    folders: set[str]  # those that came, went or had their permissions changed
    lost_track: bool  # this watcher is of no further use


def can_watch(root: str) -> bool:
    if sys.platform != "linux":
        return False
    try:
        with open("/proc/self/mounts", errors="surrogateescape") as table:
            mounts = {
                fields[1].replace("\\040", " ").rstrip("/") + "/": fields[2]
                for fields in map(str.split, table)
            }
    except OSError:
        return False
    root += "/"
    holder = max((point for point in mounts if root.startswith(point)), key=len, default=None)
    return holder is not None and all(
        kind in _LOCAL for point, kind in mounts.items() if point == holder or point.startswith(root)
    )


class Watcher:
    """Raises OSError when the system's limit on watches is reached."""

    def __init__(self, root: str, git: Git, never: frozenset[str]) -> None:
        from inotify_simple import INotify

        self._root, self._git, self._never = root + "/", git, never
        self._inotify = INotify(nonblocking=True)
        self._prefixes: dict[int, str] = {}  # a watch to its folder, as "" or "a/b/"
        self._watched: set[str] = set()
        self._made: list[str] = [""]

    def close(self) -> None:
        self._inotify.close()

    def cover(self, paths: Iterable[str]) -> bool:
        """Watches the folders of `paths` and all others that are not ignored. True if any was new."""
        needed: set[str] = set()
        for folder in {path[: path.rfind("/") + 1] for path in paths}:
            while folder not in needed and folder not in self._watched:
                needed.add(folder)
                folder = folder[: folder.rfind("/", 0, -1) + 1]
        listed = set(needed)
        before = len(self._watched)
        found, self._made = self._made, []
        while needed or found:
            found = [folder for folder in found if folder not in self._watched and folder not in needed]
            asked = [folder[:-1] for folder in found if folder]
            ignored = self._git.ignored(asked) if asked else set()
            needed.update(folder for folder in found if folder[:-1] not in ignored)
            found = [inner for folder in needed for inner in self._watch(folder, folder in listed)]
            needed = set()
        return len(self._watched) > before

    def _watch(self, folder: str, has_listed_files: bool) -> list[str]:
        """Returns the folders inside. They are listed after the watch is set, so that none is missed."""
        from inotify_simple import flags

        writes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
        names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
        try:
            path = (self._root + folder)[:-1] or "/"
            watch = self._inotify.add_watch(path, writes | names | flags.ONLYDIR | flags.DONT_FOLLOW)
            self._prefixes[watch] = folder
            self._watched.add(folder)
            entries = list(os.scandir(path))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        if folder and not has_listed_files and any(entry.name == ".git" for entry in entries):
            return []
        inner = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
        return [f"{folder}{name}/" for name in inner if name != ".git" and name not in self._never]

    def untouched(self, paths: Iterable[str], changes: Changes) -> list[str]:
        """Those that would have raised an event if they had changed, and did not."""
        doubted = tuple(changes.folders)
        calm = {folder for folder in self._watched if not folder.startswith(doubted)}
        return [path for path in paths if path[: path.rfind("/") + 1] in calm and path not in changes.touched]

    def changes(self) -> Changes:
        from inotify_simple import flags

        touched, made, folders = set(), set(), set()
        lost_track = False
        for watch, mask, _, name in self._inotify.read(timeout=0):
            folder = self._prefixes.get(watch)
            if folder is None or mask & (flags.MOVE_SELF | flags.UNMOUNT) or name == ".gitignore":
                lost_track = True
            elif name == ".git":
                lost_track |= not mask & flags.ATTRIB
            elif mask & flags.IGNORED:
                self._watched.discard(self._prefixes.pop(watch))
                folders.add(folder)
                lost_track |= not folder
            elif mask & flags.ISDIR:
                folders.add(f"{folder}{name}/" if name else folder)
                self._watched.discard(f"{folder}{name}/")
                if name and name not in self._never and not mask & (flags.DELETE | flags.MOVED_FROM):
                    self._made.append(f"{folder}{name}/")
            else:
                touched.add(folder + name)
                if mask & (flags.CREATE | flags.MOVED_TO):
                    made.add(folder + name)
        return Changes(touched, made, folders, lost_track)
