"""What a program that kg starts may know of kg's environment, and where programs are looked for."""

import os
import re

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
