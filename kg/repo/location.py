"""Finds the root of a work tree, and the folder outside it where its state is kept."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress

from kg.model.errors import BadInput, KgError
from kg.model.revision import DESIGN_FOLDERS
from kg.repo.git import Git
from kg.repo.moves import birthmark, follow_move, hand_over


class Location:
    """Worktrees of one repository share `state`; each has its own `root`."""

    def __init__(self, start: str) -> None:
        self.start = start = require_folder(start)
        checkout = _checkout_around(start)
        self.has_git = checkout is not None
        self.root = checkout or _project_around(start)
        if checkout:
            self.git_dir = follow(os.path.join(checkout, ".git"))
            common = os.path.join(self.git_dir, "commondir")
            self.common_dir = follow(common) if os.path.exists(common) else self.git_dir
            self._settle(self.common_dir, formerly=self.root)
            self.git = Git(self.root)
        else:
            self._settle(self.root, formerly=os.path.join(self.root, ".git"))
            self.git_dir = self.common_dir = _make_empty_repository(self.state)
            self.git = Git(self.root, self.git_dir)
        self.key = self._lasting_key()

    def _settle(self, path: str, formerly: str) -> None:
        self.state, self.birthmark = make_state(path), birthmark(path)
        if os.path.join(self.root, ".git") in (path, formerly):
            hand_over(os.path.join(os.path.dirname(self.state), short_digest(formerly)), self.state)
        follow_move(self.state, path, self.birthmark)

    def key_files(self) -> list[str]:
        """Those in the state folder that belong to the work trees which git still knows."""
        linked = os.path.join(self.common_dir, "worktrees")
        names = os.listdir(linked) if os.path.isdir(linked) else []
        return [_key_file("."), *(_key_file(os.path.join("worktrees", name)) for name in names)]

    def keys(self) -> set[str]:
        """The `key` of each of those work trees."""
        return {self.key, *filter(None, (_text_in(os.path.join(self.state, n)) for n in self.key_files()))}

    def _lasting_key(self) -> str:
        """What records name this work tree by: the root that it first had."""
        name = _key_file(os.path.relpath(self.git_dir, self.common_dir))
        path = os.path.join(self.state, name)
        if not os.path.exists(path):
            others = [
                each for each in os.listdir(self.state) if each.startswith("tree-") and name not in each
            ]
            is_taken = self.root in (_text_in(os.path.join(self.state, each)) for each in others)
            with suppress(OSError):
                write_atomically(path, os.fsencode(f"{self.root} ({name})" if is_taken else self.root))
        return _text_in(path) or self.root

    def is_current(self) -> bool:
        """False once git has come to the root, or gone from it."""
        return self.has_git == _is_checkout(self.root)

    @property
    def own_state_folder(self) -> str | None:
        """Where kg's state lies inside the work tree, as it does when a home folder is indexed."""
        home = os.path.dirname(self.state)
        return home[len(self.root) + 1 :] + "/" if home.startswith(self.root + os.sep) else None


def require_folder(path: str) -> str:
    """Its real path."""
    path = os.path.realpath(path)
    if not os.path.isdir(path):
        raise BadInput(f"{path!r} is not a folder.")
    if not path.isprintable():
        raise BadInput(f"The name of {path!r} is not printable UTF-8. Rename the folder.")
    return path


def server_state(folder: str, store: str | None) -> str:
    """Where a server of a work tree, or of a store with no checkout, keeps what is its own."""
    if store:
        return make_state(f"server {store}")
    location = Location(folder)  # a client that was approved for one clone is not for the next at its path
    return make_state(f"server {location.root} {location.birthmark}")


def journal_path(location: Location) -> str:
    """It exists while a change set is being written."""
    return os.path.join(location.state, f"journal-{short_digest(location.key)}")


def stat_cache_name(root: str) -> str:
    return f"stat-{short_digest(root)}"


def short_digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def _key_file(git_dir: str) -> str:
    return "tree-" + short_digest(git_dir)


def _text_in(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return None


def _upward(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _is_checkout(folder: str) -> bool:
    return os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def _checkout_around(start: str) -> str | None:
    for folder in _upward(start):
        if _is_checkout(folder):
            # A folder that the repository ignores is no part of it.
            ignored = folder != start and Git(folder).ignored([os.path.relpath(start, folder)])
            return None if ignored else folder
    return None


def _project_around(start: str) -> str:
    """The nearest folder with design files or settings, or else `start`."""
    for folder in _upward(start):
        if os.path.exists(os.path.join(folder, ".git")):
            break
        marks = (design + name for design in DESIGN_FOLDERS for name in ("project.yaml", "config.toml"))
        if any(os.path.isfile(os.path.join(folder, mark)) for mark in marks):
            return folder
    return start


def follow(pointer: str) -> str:
    """The folder that a `.git` or `commondir` entry stands for."""
    if os.path.isdir(pointer):
        return os.path.realpath(pointer)
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read(4096)).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def make_state(identity: str) -> str:
    home = os.environ.get("KG_HOME")
    if not home:
        import platformdirs

        home = platformdirs.user_state_dir("kg")
    repositories = os.path.join(os.path.realpath(os.path.expanduser(home)), "repositories")
    state = os.path.join(repositories, short_digest(identity))
    try:
        for folder in (os.path.dirname(repositories), repositories, state):
            os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError as error:
        raise KgError(
            f"Cannot keep state in {home}: {error.strerror}. Set KG_HOME to another folder."
        ) from None
    return state


def user_secret(state: str) -> bytes:
    """Random, and the same for all of one user's repositories and processes."""
    path = os.path.join(os.path.dirname(state), "secret")
    # Where two processes both append, the first one's bytes count.
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", buffering=0) as file:
        if len(file.read(32)) < 32:
            file.write(os.urandom(32))
        return os.pread(file.fileno(), 32, 0)


def _make_empty_repository(state: str) -> str:
    """The least that git accepts as a repository, so that it applies a plain folder's ignore files."""
    git_dir = os.path.join(state, "empty.git")
    head = os.path.join(git_dir, "HEAD")
    if not os.path.exists(head):
        for name in ("objects", "refs"):
            os.makedirs(os.path.join(git_dir, name), exist_ok=True)
        write_atomically(head, b"ref: refs/heads/main\n")
    return git_dir


def write_atomically(path: str, data: bytes) -> None:
    draft = f"{path}.{os.urandom(6).hex()}"
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, path)
