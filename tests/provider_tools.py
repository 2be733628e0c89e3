"""The real tools that `.ci/install-providers` installs."""

import os
import shutil
from pathlib import Path

from support import leave_out

_FOLDER = Path(os.environ.get("KG_TEST_PROVIDERS") or Path(__file__).parent.parent / ".venv/providers")
# Before a test hides the home folder, or Go would compile its library each time.
GO_CACHE = os.environ.get("GOCACHE") or str(Path.home() / ".cache/go-build")


def tool(name):
    found = shutil.which(name, path=_FOLDER / "node_modules/.bin") or shutil.which(name)
    if found is None:
        leave_out(f"{name} is missing: run .ci/install-providers")
    return found
