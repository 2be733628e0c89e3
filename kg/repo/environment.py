"""What a program that kg starts may know of kg's environment, and where programs are looked for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

# Patterns are compiled when used, since every command imports this to find git.
_KEPT = r"""(?xi)
    HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TEMP|TMP|CI|XDG_(CACHE|CONFIG|DATA|STATE)_HOME
    |(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|NIX_SSL_CERT_FILE
    |VIRTUAL_ENV|CONDA_(PREFIX|DEFAULT_ENV)|MAMBA_ROOT_PREFIX|PYTHON(PATH|HOME|UTF8|HASHSEED|DONTWRITEBYTECODE)
    |(PYENV|RBENV|NODENV)_(ROOT|VERSION)|(ASDF|MISE|NVM|SDKMAN)_(DATA_)?DIR|VOLTA_HOME|PNPM_HOME
    |(PIP|UV)_(\w*INDEX(_URL)?|FIND_LINKS|CERT|TRUSTED_HOST|CACHE_DIR|CONFIG_FILE|DEFAULT_TIMEOUT|OFFLINE)
    |NODE_(PATH|ENV)|NPM_CONFIG_(REGISTRY|CACHE|PREFIX|CAFILE|USERCONFIG|OFFLINE|(HTTPS_|NO)?PROXY)
    |YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_(HOME|NPM_REGISTRY|ENABLE_\w+)
    |GO(ROOT|PATH|BIN|CACHE|MODCACHE|ENV|FLAGS|PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB|TOOLCHAIN|WORK|OS|ARCH)|CGO_\w+
    |CARGO_(HOME|TARGET_DIR|BUILD_JOBS|NET_OFFLINE|HTTP_(CAINFO|PROXY)|REGISTRIES_\w+_(INDEX|PROTOCOL))
    |RUSTUP_(HOME|TOOLCHAIN|DIST_SERVER|AUTO_INSTALL)|RUST(FLAGS|_BACKTRACE|_SRC_PATH)
    |(JAVA|JDK|MAVEN|M2|GRADLE|GRADLE_USER|KOTLIN|ANDROID|GEM|MIX|HEX|COMPOSER|R)_HOME|DOTNET_ROOT|NUGET_PACKAGES
    |GEM_PATH|BUNDLE_PATH|PUB_(CACHE|HOSTED_URL)|R_LIBS(_USER|_SITE)?|LUA_C?PATH|OPAM(ROOT|_SWITCH_PREFIX)
    |CC|CXX|(C|CXX|CPP|LD)FLAGS|CPATH|(DYLD_|LD_)?LIBRARY_PATH|PKG_CONFIG_PATH|SDKROOT|DEVELOPER_DIR"""
_SECRET = r"(?i)TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|_KEY"
# The user and password of a proxy or a mirror, and a query, which may hold a token.
_URL_SECRETS = r"(?<=://)[^/\s]*@|^[^/\s:]+:[^/\s]*@|\?[^\s,|]*"

# kg's own workers and git need far less, and matching `_KEPT` would slow every command down.
_PLAIN = "HOME LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES TZ TMPDIR LD_LIBRARY_PATH DYLD_LIBRARY_PATH"
_FOR_GIT = """PATH XDG_CONFIG_HOME SUDO_UID DEVELOPER_DIR GIT_EXEC_PATH GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
    GIT_CONFIG_NOSYSTEM GIT_ATTR_NOSYSTEM GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NO_REPLACE_OBJECTS"""
_GIT_SECTIONS = ("safe.", "core.", "include.", "includeif.")  # others, such as http, may hold a token
_FOR_DESKTOP = """BROWSER DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS DESKTOP_SESSION
    XDG_RUNTIME_DIR XDG_CURRENT_DESKTOP XDG_SESSION_TYPE XDG_DATA_DIRS XDG_CONFIG_DIRS KDE_FULL_SESSION
    KDE_SESSION_VERSION WSL_INTEROP WSL_DISTRO_NAME"""


def plain_environment() -> dict[str, str]:
    return _variables(_PLAIN)


def git_environment() -> dict[str, str]:
    """Enough to find the user's settings. What a hook inherits, such as GIT_DIR, would mislead git."""
    settings = [each for each in _git_settings() if each[0].lower().startswith(_GIT_SECTIONS)]
    found = plain_environment() | _variables(_FOR_GIT) | {"GIT_CONFIG_COUNT": str(len(settings))}
    for n, (key, value) in enumerate(settings):
        found |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
    return found


def desktop_environment(root: str) -> dict[str, str]:
    """With no TERM, so that no text browser is chosen."""
    return scrubbed_environment(root) | _variables(_FOR_DESKTOP)


def scrubbed_environment(root: str) -> dict[str, str]:
    kept = {
        name: re.sub(_URL_SECRETS, "", value) if "://" in value or "PROXY" in name.upper() else value
        for name, value in os.environ.items()
        if re.fullmatch(_KEPT, name) and not re.search(_SECRET, name)
    }
    # An empty PATH would mean the current folder.
    return kept | {"PATH": os.pathsep.join(_search_path(root)) or os.defpath, "NO_COLOR": "1"}


def find_program(root: str, name: str) -> str | None:
    """By PATH, and never one of the repository's unless a person has activated its virtual environment."""
    for folder in _search_path(root):
        path = os.path.join(folder, name)
        if is_program(path) and (_is_activated(folder) or not is_inside(root, os.path.realpath(path))):
            return path
    return None


def is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def is_inside(root: str, path: str) -> bool:
    return os.path.commonpath([root, path]) == root


def _variables(names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names.split() if name in os.environ}


def _git_settings() -> Iterator[tuple[str, str]]:
    """Those given in the environment, as CI gives `safe.directory`, and then by a `git -c` above kg."""
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    for n in range(min(int(count), len(os.environ)) if count.isdecimal() else 0):
        yield os.environ.get(f"GIT_CONFIG_KEY_{n}", ""), os.environ.get(f"GIT_CONFIG_VALUE_{n}", "")
    if given := os.environ.get("GIT_CONFIG_PARAMETERS"):
        import shlex

        with suppress(ValueError):
            for key, equals, value in (each.partition("=") for each in shlex.split(given)):
                yield key, value if equals else "true"


def _search_path(root: str) -> list[str]:
    folders = map(os.path.normpath, filter(os.path.isabs, os.get_exec_path()))
    return [
        folder
        for folder in dict.fromkeys(folders)
        if _is_activated(folder) or not (is_inside(root, folder) or is_inside(root, os.path.realpath(folder)))
    ]


def _is_activated(folder: str) -> bool:
    homes = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    return any(folder == os.path.normpath(os.path.join(home, "bin")) for home in homes)
