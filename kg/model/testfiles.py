"""The one rule, for every language, that tells tests from other code."""

import re

TEST_KINDS = ("test", "suite")  # of symbols that the code itself marks, with an attribute or a test macro

_TEST_PATH = re.compile(
    r"(^|/)([Tt]ests|__tests__|__mocks__|testdata|e2e|unittests|[^/]+\.(Unit|Integration)?Tests?)/"
    # Python packages ship test helpers as a `test` subpackage, so there only the top folder counts.
    r"|^(test|spec)/|/test/(?!.*\.pyi?$)|(^|/)src/[a-z]\w*Test/"
    r"|(^|/)(test_[^/]*\.(py|c|cc|cpp|rb|lua|sh|ml|R)|tests\.(py|rs)|conftest\.py)$"
    r"|[^/]_(test|unittest)\.\w+$|[^/]_spec\.(rb|lua)$|\.bats$"
    r"|\.(test|spec|test-d)\.[cm]?[jt]sx?$"
)
_MAIN_SOURCES = re.compile(r"src/main/(java|kotlin)/.*/")
_TEST_NAME = re.compile(r"test|(Test|Benchmark|Fuzz|Example)(?![a-z])")


def is_test_path(path: str) -> bool:
    # Below Maven's `src/main/`, folders are packages, whatever they are called.
    return _TEST_PATH.search(_MAIN_SOURCES.sub("/", path) if "src/main/" in path else path) is not None


def is_test_case(kind: str | None, name: str) -> bool:
    """Whether a symbol of a test file is a test that a runner runs, and not a helper."""
    return kind == "test" or (kind in ("function", "method") and _TEST_NAME.match(name) is not None)


def may_be_run(path: str, kind: str | None, name: str) -> bool:
    """Whether a runner may report on a symbol: a test case, or a class or suite of them."""
    return kind in TEST_KINDS or (is_test_path(path) and (kind == "class" or is_test_case(kind, name)))
