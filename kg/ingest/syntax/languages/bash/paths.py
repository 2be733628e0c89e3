"""Works out the path that a shell word stands for, as far as the script itself tells."""

from tree_sitter import Node

from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.languages.bash.rules import HERE, UNKNOWN

_SCRIPT = HERE + "/script"  # its name is not known here, and only ever cut off
_MAX_PATH = 500
_CANONICAL = ("realpath", "readlink", "greadlink", "echo")


class Paths:
    def __init__(self) -> None:
        self._variables = dict.fromkeys(("0", "BASH_SOURCE", "BATS_TEST_FILENAME"), _SCRIPT)
        self._variables.update(BATS_TEST_DIRNAME=HERE, HOME="~")

    def assign(self, name: str, value: Node | None) -> None:
        text = self.of(value) if value else UNKNOWN
        self._variables[name] = text if len(text) <= _MAX_PATH else UNKNOWN

    def of(self, node: Node) -> str:
        match node.type:
            case "word" | "string_content" | "number":
                return _text(node)
            case "raw_string":
                return _text(node)[1:-1]
            case "string" | "concatenation":
                return "".join(map(self.of, parts(node)))
            case "simple_expansion" | "expansion":
                return self._expansion(node)
            case "command_substitution":
                return self._output(node)
        return UNKNOWN

    def _expansion(self, node: Node) -> str:
        name, *rest = parts(node) or [node]
        value = self._variables.get(_text(name).removesuffix("[0]"), UNKNOWN)
        operator = "".join(map(_text, node.children_by_field_name("operator")))
        if operator in (":-", "-", ":=", "=") and value == UNKNOWN:
            return "".join(map(self.of, rest)) or UNKNOWN
        if operator == "%" and rest and set(_text(rest[0]).split("/*")) == {""}:
            return value + "/.." * _text(rest[0]).count("/")
        return value if operator in ("", ":-", "-", ":=", "=", ":?", "?") else UNKNOWN

    def _output(self, node: Node) -> str:
        """Of `$(dirname X)`, `$(realpath X)` and `$(cd X && pwd)`."""
        folder, output, stack = "", UNKNOWN, parts(node)[::-1]
        while stack:
            command = stack.pop()
            if command.type in ("list", "redirected_statement", "subshell"):
                stack += parts(command)[::-1]
            elif command.type == "command":
                name = _text(command.child_by_field_name("name"))
                given = command.children_by_field_name("argument")
                last = self.of(given[-1]) if given else UNKNOWN
                if name in ("cd", "pushd"):
                    folder = last if not folder or last[:1] in (HERE, UNKNOWN, "/") else f"{folder}/{last}"
                elif name == "pwd":
                    output = folder or UNKNOWN
                elif name == "dirname":
                    output = last + "/.."
                elif name in _CANONICAL:
                    output = last
        return output


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
