"""Which files a shell script sources, and whose functions and variables it can use."""

import posixpath
from collections.abc import Iterable

from kg.ingest.syntax.facts import FUNCTION, MODULE, Interface, member_key
from kg.ingest.syntax.resolve.rules import Rules, folders_up, reachable
from kg.ingest.syntax.resolve.values import EXTERNAL, Values

# A specifier is a path. It may start with one of these, and may have the second anywhere.
HERE, UNKNOWN = "\1", "\2"  # the script's folder; text that only a run could tell
SOURCES = "sources"  # interface key: the specifiers, in order


def sourced_before_key(name: str) -> str:
    """How many files are sourced before a function is defined, if any are."""
    return "<" + name


class BashRules(Rules):
    NAME = ECOSYSTEM = "bash"
    OVERLOADS = True  # so that a name with several definitions is only a possible call of each

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        yield "bash:file:" + posixpath.basename(path)
        yield from sorted({"bash:sources:" + _stem(each) for each in interface.get(SOURCES, ())})
        yield from ("bash:" + key for key in interface if key[0] == "\0")

    def module(self, folder: str, specifier: str) -> Values:
        if specifier.startswith(("/", "~")):
            return () if UNKNOWN in specifier else ((EXTERNAL, specifier),)
        if UNKNOWN in specifier:
            paths = self._ending_in(specifier.rpartition(UNKNOWN)[2])
        else:  # a relative path depends on where the script is run: beside it, or in a folder above
            folders = [folder] if specifier[0] == HERE else folders_up(folder)
            options = (posixpath.normpath(each + specifier.removeprefix(HERE + "/")) for each in folders)
            files = (path + ending for path in options for ending in ("", ".bash") if "*" not in path)
            paths = [path for path in files if self.program.exists(path)][:1]
        return self.modules([paths[0]]) if len(paths) == 1 else ()

    def _ending_in(self, tail: str) -> list[str]:
        if not tail.startswith("/"):
            return []
        tail = posixpath.normpath(tail)
        return [
            path
            for ending in (tail, tail + ".bash")
            for path in self.program.providers("bash:file:" + posixpath.basename(ending))
            if f"/{path}".endswith(ending)
        ]

    def package_name(self, specifier: str) -> str:
        return posixpath.basename(specifier) or specifier

    def global_name(self, path: str, name: str) -> Values:
        """The name of a variable starts with `$`."""
        key, remember = member_key("", name), self.program.remember
        if self.program.read(path, key):
            before = self.program.read(path, sourced_before_key(name)) or 0
            later = remember(self._sourced, path, before) if name[0] != "$" else ()
            definers = [path, *(each for each in later if self.program.read(each, key))]
        elif providers := self.program.providers("bash:" + key):
            definers = self._definers(path, providers)
            if not definers:  # a library may use what the scripts that source it have
                users = remember(self._users, path)
                definers = sorted({each for user in users for each in self._definers(user, providers)})
        else:
            return ((EXTERNAL, name),)
        found = self.evaluator.entries(definers, key)
        return found if len(found) == 1 or all(value[0] == FUNCTION for value in found) else ()

    def _definers(self, path: str, providers: list[str]) -> list[str]:
        """A file's own definition replaces those of the files that it sources."""
        seen = (path, *self.program.remember(self._sourced, path, 0))
        found = sorted(each for each in providers if each in seen)
        replaced = {other for each in found for other in self.program.remember(self._sourced, each, 0)}
        return [each for each in found if each not in replaced] or found

    def _direct(self, path: str, skipped: int = 0) -> list[str]:
        specifiers = (self.program.read(path, SOURCES) or ())[skipped:]
        modules = (module for each in specifiers for module in self.evaluator.module(path, each))
        return [module[1] for module in modules if module[0] == MODULE]

    def _sourced(self, path: str, skipped: int) -> tuple[str, ...]:
        found = reachable(
            self._direct(path, skipped), lambda each: self._direct(each) if each != path else ()
        )
        return tuple([each for each in found if each != path])

    def _users(self, path: str) -> tuple[str, ...]:
        """The files that source this one, directly or not."""
        return reachable([path], self._direct_users)[1:]

    def _direct_users(self, path: str) -> list[str]:
        candidates = self.program.providers("bash:sources:" + _stem(path))
        return [user for user in candidates if path in self._direct(user)]


def _stem(path: str) -> str:
    """bats lets `load` leave the ending out."""
    return posixpath.basename(path).removesuffix(".bash")


RULES = BashRules
