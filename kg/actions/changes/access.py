"""Which files the caller may open."""

from collections.abc import Callable, Collection

from kg.model.errors import KgError, NotFound, Refused
from kg.model.revision import AI_IGNORE
from kg.model.secrets import keyed, shown_sha256
from kg.repo.commits import tracked_paths
from kg.repo.location import Location, user_secret
from kg.repo.snapshot import name_content
from kg.repo.tree import Entry, Tree
from kg.repo.worktree import NEVER_INDEXED


class Access:
    def __init__(
        self, location: Location, indexed: Collection[str], hides: Callable[[str], bool] | None
    ) -> None:
        """`hides` is given for a model, and tells what `.aiignore` covers."""
        self.tree, self.is_screened = Tree.of(location), hides is not None
        self._state = location.state
        self._git, self._indexed, self._hides = location.git, indexed, hides

    def to_read(self, path: str) -> str:
        path = self.tree.checked(path)
        if self._hides:
            if self._hides(path) or (path not in self._indexed and self._hides(path + "/")):
                raise Refused(f"{AI_IGNORE} covers {path}, so a model can neither read nor write it.")
            if path not in self._indexed:
                self.tree.status(path)  # git cannot say what is behind a link
                # Such files hold local secrets, and the programs that a person has approved.
                if NEVER_INDEXED.intersection(path.split("/")) or self._git.ignored([path]):
                    raise Refused(
                        f"{path} is ignored by git or by kg, so a model can neither read nor write it."
                    )
        return path

    def to_write(self, path: str) -> str:
        path = self.to_read(path)
        folder, slash, name = path.rpartition("/")
        if self._hides and name.casefold() == AI_IGNORE:
            raise Refused(f"Only a person can change {path}.")
        if self._hides and name.casefold() == ".gitignore" and self._has_personal_rules(folder + slash):
            raise Refused(f"Only a person can change {path}: it could hide an untracked {AI_IGNORE} from kg.")
        return path

    def shows(self, path: str) -> bool:
        try:
            return not self.is_screened or bool(self.to_read(path))
        except KgError:
            return False

    def file(self, path: str) -> tuple[str, bytes]:
        path = self.to_read(path)
        return path, data_of(path, self.tree.get(path))

    def hash_of(self, path: str, data: bytes) -> str:
        """As the caller sees it, and must give it for an edit."""
        if not self._hides:
            return name_content(data)
        key = user_secret(self._state)
        return keyed(name_content(data), key) if self._hides(path) else shown_sha256(data, key)

    def _has_personal_rules(self, folder: str) -> bool:
        """Git lists no untracked file in a folder that it ignores."""
        below = {
            path
            for path in self._indexed
            if path.startswith(folder) and path[len(folder) :].endswith("/" + AI_IGNORE)
        }
        return bool(below) and not below <= tracked_paths(self._git)


def data_of(path: str, entry: Entry | None) -> bytes:
    if entry is None:
        raise NotFound(f"There is no file {path}. Paths are from the repository's root.")
    if entry.data is None:
        raise Refused(f"{path} is a folder. `kg file info` lists what it holds.")
    return entry.data
