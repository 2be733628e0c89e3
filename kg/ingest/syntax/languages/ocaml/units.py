"""Finds the file or library behind an OCaml module name that no source file binds."""

from typing import Any

from kg.ingest.syntax.facts import RECORD
from kg.ingest.syntax.languages.ocaml import manifests
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.syntax.resolve.rules import folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import PACKAGE, Values

SEALED = 60  # a value: (SEALED, modules, signatures), which shows only what the signatures declare
UNIT, LIBRARY = "ocaml:unit ", "ocaml:library "  # provider keys, before a name

STANDARD_MODULES = frozenset(
    """Arg Array ArrayLabels Atomic Bigarray Bool Buffer Bytes BytesLabels Callback Char Complex Condition
    Digest Domain Dynarray Effect Either Ephemeron Filename Float Format Fun Gc Hashtbl In_channel Int
    Int32 Int64 Lazy Lexing List ListLabels Map Marshal MoreLabels Mutex Nativeint Obj Option
    Out_channel Parsing Printexc Printf Queue Random Result Scanf Semaphore Seq Set Stack StdLabels
    Stdlib String StringLabels Sys Uchar Unit Weak""".split()
)


def module_name(path: str) -> str:
    stem = path.rpartition("/")[2].partition(".")[0]
    return stem[:1].upper() + stem[1:]


class Units:
    def __init__(self, program: Program) -> None:
        self._program = program

    def build_folder(self, folder: str) -> tuple[str, ...]:
        """The folder of the `dune` file that builds the files in this one, if there is one."""
        found = [up for up in folders_up(folder) if self._program.exists(up + "dune")]
        if found and self._program.read(found[0] + "dune", manifests.USES) is None:  # it could not be read
            return ()
        including = [up for up in found if self._program.read(up + "dune", manifests.SUBFOLDERS)]
        if folder in found and (
            self._field(folder, manifests.LIBRARIES) or self._field(folder, manifests.USES)
        ):
            return (folder,)
        return tuple(including[:1] or [up for up in found if up == folder])

    def opened(self, folder: str) -> list[str]:
        return [
            name
            for up in self._program.remember(self.build_folder, folder)
            for name in self._field(up, manifests.OPENS)
        ]

    def _field(self, folder: str, key: str) -> tuple[Any, ...]:
        return tuple(self._program.read(folder + "dune", key) or ())

    def named(self, folder: str, name: str, asking: str) -> Values:
        """A module cannot name itself, so `asking`, a path with no suffix, is passed over."""
        built = self._program.remember(self.build_folder, folder)
        if not built:
            stems = [each for each in self._stems(name) if each != asking]
            stem = nearest(stems, folder)
            is_hidden = stem and name in STANDARD_MODULES and folder_of(stem) != folder
            return self._unit(stem) if stem and not is_hidden else ()
        for up in folders_up(folder):
            if up.startswith(built[0]) and (found := self.inside(up, name, asking)):
                return found
        for home, library, is_wrapped in self._program.remember(self._libraries, built[0]):
            if not is_wrapped and (found := self.inside(home, name)):
                return found
            if is_wrapped and module_name(library) == name:  # its main module, or else one that dune writes
                return self.inside(home, name) or ((PACKAGE, home, "ocaml"),)
        return ()

    def inside(self, folder: str, name: str, asking: str = "") -> Values:
        """A module of the library or group of files in `folder`."""
        built = self._program.remember(self.build_folder, folder)
        mode = self._program.read(built[0] + "dune", manifests.SUBFOLDERS) if built else None
        for stem in self._stems(name):
            below = (
                mode == "unqualified" and self._program.remember(self.build_folder, folder_of(stem)) == built
            )
            if stem != asking and (below or folder_of(stem) == folder):
                return self._unit(stem)
        group = f"{folder}{name[:1].lower()}{name[1:]}/"
        if mode == "qualified" and self._program.exists(group):
            return self.inside(group, name, asking) or ((PACKAGE, group, "ocaml"),)
        return ()

    def _stems(self, name: str) -> list[str]:
        return sorted({path.rpartition(".")[0] for path in self._program.providers(UNIT + name)})

    def _unit(self, stem: str) -> Values:
        code, signature = (
            ((RECORD, stem + suffix, "", ()),) if self._program.exists(stem + suffix) else ()
            for suffix in (".ml", ".mli")
        )
        return ((SEALED, code, signature),) if signature else code

    def _libraries(self, folder: str) -> tuple[tuple[str, str, bool], ...]:
        """Those in reach, directly or through others: folder, name, whether wrapped."""
        found, wanted = [], [(folder, name) for name in self._field(folder, manifests.USES)]
        seen = {name for _, name in wanted}
        for user, name in wanted:
            if manifest := nearest(self._program.providers(LIBRARY + name), user):
                home = folder_of(manifest)
                found += [
                    (home, each[0], each[2])
                    for each in self._field(home, manifests.LIBRARIES)
                    if name in each[:2]
                ]
                further = [each for each in self._field(home, manifests.USES) if each not in seen]
                seen.update(further)
                wanted += [(home, each) for each in further]
        return tuple(found)
