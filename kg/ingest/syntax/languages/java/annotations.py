"""What annotations declare: tests and Spring's routes."""

import re
from collections.abc import Collection, Iterator

from kg.ingest.syntax.extract.routes import ANY_METHOD, join_url

# By an annotation's simple name and then by element: each value's text. A string keeps its opening
# quote, and anything else is its last name.
Annotations = dict[str, dict[str, list[str]]]
Names = Collection[str]

TESTS = frozenset(("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"))
_MAPPINGS = {f"{verb}Mapping": verb.upper() for verb in ("Get", "Post", "Put", "Patch", "Delete")}
_SETTING_UP = ("Before", "After", "DataProvider")
_ANY_MAPPING = "RequestMapping"
_WITH_DEFAULT = re.compile(r"\$\{[\w.-]+:([^{}]*)\}")  # a placeholder for a setting


def has_values_of_interest(name: str) -> bool:
    return name in _MAPPINGS or name in (_ANY_MAPPING, "JvmName")


def is_suite(of_class: Names) -> bool:
    """JUnit's inner groups, and TestNG's classes whose public methods are all tests."""
    return "Nested" in of_class or "Test" in of_class


def is_test(of_class: Names, of_method: Names, *, public: bool) -> bool:
    if not TESTS.isdisjoint(of_method):
        return True
    return public and "Test" in of_class and not any(name.startswith(_SETTING_UP) for name in of_method)


def routes(of_class: Annotations, of_method: Annotations) -> Iterator[tuple[str, str]]:
    """Method and path. A path that is not spelled out in this file gives no route."""
    if "FeignClient" in of_class:  # it calls the routes of another service
        return
    shared = of_class.get(_ANY_MAPPING, {})
    for name, elements in of_method.items():
        if name in _MAPPINGS or name == _ANY_MAPPING:
            verbs = [_MAPPINGS[name]] if name in _MAPPINGS else elements.get("method") or shared.get("method")
            for prefix in _paths(shared):
                for path in _paths(elements):
                    yield from ((verb, join_url(prefix, path)) for verb in verbs or [ANY_METHOD])


def _paths(elements: dict[str, list[str]]) -> list[str]:
    given = elements.get("value") or elements.get("path") or ['"']
    # Another file's constant is not known here, and the route is still one.
    return [_WITH_DEFAULT.sub(r"\1", text[1:]) if text.startswith('"') else "{?}" for text in given]
