"""What the Swift reader tells the rules.

A call names a *selector*: the function's name and the call's labels, as in `move(to,_,{`, where `{` is a
trailing closure. A *context* is the key of a type, or a made-up one for an extension.
"""

# Hooks, with their arguments.
NAME = "name"  # context, name or selector
TYPE_NAME = "type"  # context, name
MADE = "make"  # what may be a type, labels
EXPECTED = "parameter"  # callee, labels, earlier arguments
ELEMENT = "item"  # sequence

IMPORTS, TARGETS = "<imports>", "<targets>"  # module names; pairs of a module's name and its folder
TESTABLE = "@testable"  # among the imports
PRIVATE = "-"  # starts the name of what only its own file sees
UNLABELLED = "_"

Slot = tuple[str, bool, bool, bool]  # a parameter's label; whether it is optional, repeats, may be a closure


def selector(name: str, labels: list[str]) -> str:
    return f"{name}({','.join(labels)}"


def functions_name(name: str) -> str:
    """Functions are members under this, apart from a property of the same name."""
    return name + "()"


def context_key(context: str) -> str:
    """Its `self`, and the context around it."""
    return "@" + context


def slots_key(key: str) -> str:
    return "~" + key


def owner_key(key: str) -> str:
    """The context of a method or property."""
    return "!" + key


def extensions_key(type_name: str, member: str) -> str:
    """The extensions that give a type a member or, where that is "", protocols."""
    return f"+{type_name} {member}"


def protocol_key(key: str) -> str:
    return "?" + key
