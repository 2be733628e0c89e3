"""Declares a question once, so that the CLI, MCP and GraphQL can each derive their surface from it."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, wraps
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, cast, get_args, get_origin

import msgspec

from kg.model.caller import caller
from kg.model.errors import BadInput, Damaged, Refused

Method = TypeVar("Method", bound=Callable[..., Any])
# The most that an operation does: it reads, keeps records, runs the repository's code, or writes its files.
Effect = Literal["reads", "records", "runs", "writes"]
# What a server must have to offer an operation. Writing needs a checkout too.
Needs = Literal["nothing", "checkout", "writing"]
NEEDS_WRITING = "Writing is off. The operator can start the server with --allow-write."
NEEDS_CHECKOUT = "This needs a checkout, and a store has none. Run it without --store."


class Parameter(NamedTuple):
    name: str
    annotation: Any  # with its constraints
    type: Any  # without them
    help: str
    default: Any
    required: bool
    positional: bool


class Offer(NamedTuple):
    """What a server has, which decides the operations that it shows."""

    writable: bool = True
    has_checkout: bool = True

    def includes(self, operation: "Operation") -> bool:
        needs = operation.needs
        return needs == "nothing" or (self.has_checkout and (self.writable or needs == "checkout"))


EVERYTHING = Offer()


class Operation:
    def __init__(
        self,
        method: Callable[..., Any],
        tool: str | None,
        example: str,
        effect: Effect,
        operator: bool,
        slow: bool,
        needs: Needs = "nothing",
    ) -> None:
        self.name = method.__name__  # also the GraphQL field
        self.command = self.name.replace("_", " ").strip()
        self.summary = " ".join((method.__doc__ or "").split())
        self.tool, self.example, self.effect = tool, example, effect
        self.operator, self.slow, self.needs = operator, slow, needs
        self.result = method.__annotations__["return"]
        self.module = method.__module__.rpartition(".")[2]
        self._method = method

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = []
        for each in list(inspect.signature(self._method).parameters.values())[1:]:
            plain, help = _split(each.annotation)
            required, positional = each.default is each.empty, each.kind != each.KEYWORD_ONLY
            found.append(
                Parameter(each.name, each.annotation, plain, help, each.default, required, positional)
            )
        return found

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments, converted to their declared types. None stands for one that is not given."""
        known = {parameter.name: parameter for parameter in self.parameters}
        if unknown := sorted(arguments.keys() - known.keys()):
            raise BadInput(f"Unknown argument {unknown[0][:80]!r}. The arguments are: {', '.join(known)}.")
        if missing := [name for name, each in known.items() if each.required and arguments.get(name) is None]:
            raise BadInput(f"The argument {missing[0]!r} is required.")
        checked = {}
        for name, value in arguments.items():
            if value is not None:
                try:
                    checked[name] = msgspec.convert(value, known[name].annotation, strict=False)
                    msgspec.json.encode(checked[name])  # half a surrogate pair cannot be stored or sent
                except (msgspec.ValidationError, UnicodeError, TypeError, RecursionError) as error:
                    raise BadInput(f"Bad argument {name!r}: {error}.") from None
        return checked


OPERATIONS: dict[str, Operation] = {}
_USUAL_NEEDS: dict[Effect, Needs] = {"reads": "nothing", "writes": "writing"}


def operation(
    *,
    tool: str | None,
    example: str,
    effect: Effect = "reads",
    operator: bool = False,
    slow: bool = False,
    needs: Needs | None = None,
) -> Callable[[Method], Method]:
    """Registers a method. Its docstring and annotated parameters are what users read.

    With `operator`, no client of a server may call it. A `slow` one may run as an MCP task.
    Unless it says otherwise, one with an effect `needs` a checkout, and one that writes needs writing too.
    """
    needed = needs or _USUAL_NEEDS.get(effect, "checkout")

    def register(method: Method) -> Method:
        declared = OPERATIONS[method.__name__] = Operation(
            method, tool, example, effect, operator, slow, needed
        )

        @wraps(method)
        def checking(self: object, /, *given: Any, **named: Any) -> Any:
            if operator and not caller().is_operator:
                raise Refused(f"Only a person can do this, with `kg {declared.command}`.")
            if needed != "nothing" and not getattr(self, "has_checkout", True):
                raise Refused(NEEDS_CHECKOUT)
            if needed == "writing" and not getattr(self, "_writable", True):
                raise Refused(NEEDS_WRITING)
            names = [parameter.name for parameter in declared.parameters if parameter.positional]
            if len(given) > len(names):
                raise TypeError(f"{declared.name}() takes at most {len(names)} positional arguments")
            arguments = declared.checked(dict(zip(names, given, strict=False)) | named)
            if effect == "reads":  # any other may have had its effect already
                with suppress(Damaged):
                    return method(self, **arguments)
            return method(self, **arguments)

        return cast(Method, checking)

    return register


def _split(annotation: Any) -> tuple[Any, str]:
    """The type and description in `Annotated[T, Meta(...)]`, which may be optional."""
    if get_origin(annotation) is not Annotated:
        annotation = get_args(annotation)[0]
    plain, meta = get_args(annotation)
    return str if get_origin(plain) is Literal else plain, meta.description
