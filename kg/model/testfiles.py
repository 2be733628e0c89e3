"""The one rule, for every language, that tells tests from other code."""

import re

_TEST_PATH = re.compile(
    r"(^|/)(tests|__tests__|__mocks__|testdata|e2e)/"
    # Python packages ship test helpers as a `test` subpackage, so there only the top folder counts.
    r"|^(test|spec)/|/test/(?!.*\.pyi?$)"
    r"|(^|/)(test_[^/]*|tests|conftest)\.py$"
    r"|[^/]_(test|spec)\.\w+$"
    r"|\.(test|spec|test-d)\.[cm]?[jt]sx?$"
)
_TEST_NAME = re.compile(r"test|(Test|Benchmark|Fuzz|Example)(?![a-z])")


def is_test_path(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


def is_test_case(kind: str | None, name: str) -> bool:
    """Whether a symbol of a test file is a test that a runner runs, and not a helper."""
    return kind == "test" or (kind in ("function", "method") and _TEST_NAME.match(name) is not None)
