import pytest
from browser import chromium, page  # noqa: F401  fixtures
from faking import fake, pets  # noqa: F401
from parsers import spare_parsers, warm_parsers  # noqa: F401
from planning import bank  # noqa: F401
from proving import trusting  # noqa: F401
from shop import REQUIREMENTS, SHOP
from support import Project
from team import opened_store

store = pytest.fixture(opened_store)
other_store = pytest.fixture(opened_store)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the user's state or git settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("KG_HOME", str(home / "state"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_CONFIG_HOME", "KG_TOKEN", "KG_OPERATOR_TOKEN", "KG_PUSH_URL", "KG_STORE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path):
    """A project without git."""
    with Project(tmp_path / "project") as made:
        yield made


@pytest.fixture
def project(folder):
    folder.git("init", "-q", "-b", "main")
    return folder


@pytest.fixture
def shop(project):
    project.write(SHOP).write(REQUIREMENTS).commit()
    return project
