"""Local names, and how their values merge where control flow forks and joins."""

from kg.ingest.syntax.facts import Expr, bounded, union


class Frame:
    """The function being read."""

    __slots__ = ("expected", "key", "receiver", "returns", "type", "yields")

    def __init__(
        self, key: str, type: str | None = None, receiver: Expr = None, expected: Expr = None
    ) -> None:
        self.key = key
        self.type = type  # the key of the class that it belongs to
        self.receiver = receiver  # `self` or `this`
        self.expected = expected  # its declared result
        self.returns: Expr = None
        self.yields: list[Expr] = []


class Scope:
    __slots__ = ("declared", "frame", "names", "parent")

    def __init__(self, parent: "Scope | None", frame: Frame) -> None:
        self.parent = parent
        self.frame = frame
        self.names: dict[str, Expr] = {}
        self.declared: dict[str, Expr] = {}  # the annotated types of names

    def holding(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope


Slot = tuple[Scope, str]


class Fork:
    """Alternative paths through the code. Read each arm and call `end_arm`; then `join`."""

    def __init__(self, outer: "Fork | None") -> None:
        self.outer = outer
        self._before: dict[Slot, Expr] = {}
        self._new: set[Slot] = set()
        self._changed: set[Slot] = set()
        self._narrowed: dict[Slot, Expr] = {}
        self._arms: list[tuple[dict[Slot, Expr], dict[Slot, Expr]]] = []
        self._left_behind: dict[Slot, Expr] = {}

    def assign(self, scope: Scope, name: str, value: Expr) -> None:
        slot = scope, name
        if name not in scope.names:
            self._new.add(slot)
        self._before.setdefault(slot, scope.names.get(name))
        self._changed.add(slot)
        scope.names[name] = value

    def narrow(self, scope: Scope, name: str, value: Expr) -> None:
        """What a test has shown. It outlives the arm only if no other arm goes on."""
        self.assign(scope, name, value)
        self._narrowed[scope, name] = value

    def end_arm(self, *, goes_on: bool = True) -> None:
        values = {(scope, name): scope.names[name] for scope, name in self._changed}
        if goes_on:
            self._arms.append((values, self._narrowed))
        else:  # functions defined in the arm are read later, and need its names
            self._left_behind.update((slot, value) for slot, value in values.items() if slot in self._new)
        for slot in self._changed:
            if slot in self._new:
                del slot[0].names[slot[1]]
            else:
                slot[0].names[slot[1]] = self._before[slot]
        self._changed, self._narrowed = set(), {}

    def join(self) -> None:
        for slot, before in self._before.items():
            options = []
            for values, narrowed in self._arms:
                value = values.get(slot, before)
                only_narrowed = len(self._arms) > 1 and slot in narrowed and narrowed[slot] is value
                options.append(before if only_narrowed else value)
            merged = bounded(union(*options)) or self._left_behind.get(slot)
            if self.outer:
                self.outer.assign(*slot, merged)
            else:
                slot[0].names[slot[1]] = merged
