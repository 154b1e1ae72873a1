"""What a command is given from outside the workspace: the system, toolchains, and their variables."""

import functools
import glob
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handoff_review import places
from handoff_review.lab.hidden import hidden_paths
from handoff_review.sandbox.programs import trusted_path
from handoff_review.text.redaction import find_secrets
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.files.disk import small_text
from handoff_review.workspace.git.roots import ancestry, main_worktree

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /gnu/store /snap /sys/devices/system/cpu
    /opt/homebrew /home/linuxbrew/.linuxbrew /System/Library /System/Cryptexes /Library /Applications
    /System/Volumes/Preboot /private/var/db/timezone /private/var/db/dyld /private/var/select
""".split()  # noqa: SIM905
# Projects, and settings that may hold a registry's or a proxy's password.
_PRIVATE_IN_SYSTEM = """
    /usr/src /usr/local/src /usr/local/var /opt/homebrew/var /Library/Keychains /etc/environment
    /etc/gitconfig /etc/pip.conf /etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc /etc/uv /etc/apt
    /etc/profile.d
""".split()  # noqa: SIM905

# Each tool's folder: the variable that moves it, where it is in the home, and the parts that are shown. Those
# with a "+" are caches, which the tool must be able to write. Logins often lie right beside them.
_TOOLS = (
    ("CARGO_HOME", ".cargo", "bin registry+ git+"),
    ("RUSTUP_HOME", ".rustup", "."),
    ("GOPATH", "go", "bin pkg/mod+"),
    ("GOMODCACHE", "", ".+"),
    ("GOCACHE", ".cache/go-build Library/Caches/go-build", ".+"),
    ("UV_CACHE_DIR", ".cache/uv", ".+"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."),
    ("UV_TOOL_DIR", ".local/share/uv/tools", "."),
    ("PIPX_HOME", ".local/pipx .local/share/pipx", "venvs shared"),
    ("PYENV_ROOT", ".pyenv", "."),
    ("PYTHONUSERBASE", ".local", "lib"),
    ("WORKON_HOME", ".cache/pypoetry/virtualenvs .local/share/virtualenvs .local/share/hatch/env", "."),
    ("NVM_DIR", ".nvm", "versions alias"),
    ("FNM_DIR", ".fnm .local/share/fnm", "."),
    ("VOLTA_HOME", ".volta", "."),
    ("PNPM_HOME", ".local/share/pnpm Library/pnpm", "."),
    ("COREPACK_HOME", ".cache/node/corepack", "."),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry", "cache"),
    ("BUN_INSTALL", ".bun", "bin install/global"),
    ("DENO_DIR", ".cache/deno", ".+"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "."),
    ("GRADLE_USER_HOME", ".gradle", "caches+ wrapper+ jdks"),
    ("", ".m2", "repository+ wrapper"),
    ("SDKMAN_DIR", ".sdkman", "candidates"),
    ("NUGET_PACKAGES", ".nuget/packages", ".+"),
    ("RBENV_ROOT", ".rbenv", "."),
    ("GEM_HOME", ".gem/ruby .local/share/gem/ruby", "."),
    ("ASDF_DATA_DIR", ".asdf", "."),
    ("MISE_DATA_DIR", ".local/share/mise", "installs shims"),
    ("GOROOT", "", "."),
    ("JAVA_HOME", "", "."),
    ("DOTNET_ROOT", "", "."),
)
# What shows that the folder around a `bin` is a toolchain's own.
_TOOLCHAIN_MARKS = """
    conda-meta pyvenv.cfg lib/py*/os.py include/node pkg/tool lib/rustlib lib/ruby lib/modules lib/gcc
    libexec/pyenv libexec/rbenv
""".split()  # noqa: SIM905
_INSTALLERS_SETTINGS = (".condarc", "pip.conf", "etc/npmrc", ".git")
_TOOL_SETTINGS = (".cargo/config.toml", ".config/go/env", ".tool-versions")  # shown if they hold no secret
_PASSED_ON = {variable for variable, _usual, _parts in _TOOLS if variable} | set(
    """
    LANG LC_ALL LC_CTYPE TZ USER LOGNAME VIRTUAL_ENV CONDA_PREFIX PYTHONPATH NODE_PATH LD_LIBRARY_PATH
    PKG_CONFIG_PATH CC CXX SDKROOT DEVELOPER_DIR PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN RUSTFLAGS
    GEM_PATH GOFLAGS GOTOOLCHAIN CGO_ENABLED UV_PROJECT_ENVIRONMENT
    """.split()  # noqa: SIM905
)
DISPOSABLE_CACHES = ("GOCACHE", "UV_CACHE_DIR")  # their tools need to write them, and can start with none
_SET = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",  # else it takes a restored pyproject.toml for a reason to install everything again
}


@dataclass(frozen=True)
class Toolchains:
    home: str
    env: dict[str, str]
    shown: list[str]  # read-only
    caches: list[str]  # writable where an overlay works, else read-only
    hidden: list[str]  # real paths inside those


def find_toolchains(workspace: str, env: Mapping[str, str], readable: Sequence[str]) -> Toolchains:
    """Blocks for a moment."""
    home = os.path.normpath(env.get("HOME") or os.path.expanduser("~"))
    shown, caches = list(_SYSTEM), list[str]()
    for variable, usual, parts in _TOOLS:
        moved = env.get(variable, "").split(os.pathsep)[0]
        for folder in [moved] if os.path.isabs(moved) else (f"{home}/{each}" for each in usual.split()):
            for part in parts.split():
                (caches if part[-1] == "+" else shown).append(
                    os.path.normpath(f"{folder}/{part.rstrip('+')}")
                )
    for path in (f"{home}/{name}" for name in _TOOL_SETTINGS):
        with suppress(OSError):
            shown += [] if find_secrets(Path(path).read_text(errors="replace")) else [path]
    search_path = [
        os.path.normpath(each) for each in (*trusted_path(env).split(os.pathsep), "/usr/bin", "/bin")
    ]
    installed = [found for folder in _programs(search_path) for found in _installation(folder, home)]
    installed += _interpreters([*glob.glob(f"{glob.escape(workspace)}/*/", include_hidden=True), *installed])
    asked = [os.path.normpath(os.path.join(home, path.removeprefix("~/"))) for path in readable]

    around = {each for folder in (workspace, os.path.realpath(home)) for each in ancestry(folder)}

    def usable(paths: Sequence[str]) -> list[str]:
        real = {path: os.path.realpath(path) for path in paths if os.path.exists(path)}
        wide = around.difference(_SYSTEM)
        return [p for p in real if real[p] not in wide and workspace not in ancestry(real[p])]

    shown, caches = usable([*shown, *installed, *asked]), usable(caches)
    others = (
        main_worktree(workspace),
        *_neighbourhood(workspace),
        places.state_folder(),
        places.config_file(),
    )
    hidden = [*_private_system_files(), *others, *_secret_files_in(usable(installed))]
    for folder in filter(os.path.isdir, map(os.path.realpath, usable(asked))):
        hidden += (f"{folder}/{path}" for path in hidden_paths(folder))
    passed = {name: env[name] for name in _PASSED_ON & env.keys() if not find_secrets(env[name])}
    return Toolchains(
        home,
        passed | _SET | {"PATH": os.pathsep.join(dict.fromkeys(search_path))},
        shown,
        caches,
        sorted({os.path.realpath(path) for path in hidden if os.path.exists(path)} - {workspace, *asked}),
    )


def _programs(search_path: Sequence[str]) -> set[str]:
    """The folders outside the system's own, and what their links lead to: a `bin`, or else just the file."""

    def own(paths: Iterable[str]) -> set[str]:
        return {path for path in paths if set(ancestry(path)).isdisjoint(_SYSTEM)}

    targets = []
    for folder in (folders := own(search_path)):
        with suppress(OSError), os.scandir(folder) as entries:
            for link in (entry.path for entry in entries if entry.is_symlink() and entry.is_file()):
                targets += [os.path.normpath(os.path.join(folder, os.readlink(link))), os.path.realpath(link)]
    return folders | own(os.path.dirname(p) if os.path.dirname(p).endswith("/bin") else p for p in targets)


def _installation(path: str, home: str) -> list[str]:
    """What a program, or a folder of them, needs. Another project's `bin` isn't a toolchain."""
    prefix, name = os.path.split(path)
    if "/node_modules/" in path:
        return [f"{path.partition('/node_modules/')[0]}/node_modules"]
    is_prefix = name in ("bin", "shims") and prefix not in (home, "/")
    is_shared = prefix == f"{home}/.local"  # its `share` holds programs' data and logins
    if is_prefix and not is_shared and any(glob.glob(f"{glob.escape(prefix)}/{m}") for m in _TOOLCHAIN_MARKS):
        return [prefix]
    if any(os.path.lexists(f"{each}/.git") for each in ancestry(path) if each not in ancestry(home)):
        return []
    return [path, *(f"{prefix}/{part}" for part in ("lib", "libexec") if is_prefix)]


def _interpreters(folders: Sequence[str]) -> Iterator[str]:
    """The Python behind each virtual environment. A workspace can name any folder, so it must hold one."""
    for folder in folders:
        for line in small_text(f"{folder}/pyvenv.cfg").splitlines():
            key, _equals, value = map(str.strip, line.partition("="))
            if key == "home" and os.path.isabs(value):
                for programs in (value, os.path.dirname(os.path.realpath(f"{folder}/bin/python"))):
                    prefix = os.path.dirname(os.path.normpath(programs))
                    if glob.glob(f"{glob.escape(prefix)}/lib/py*/os.py"):
                        yield from (f"{prefix}/{part}" for part in ("bin", "lib", "include"))


def _neighbourhood(workspace: str) -> list[str]:
    """The folder of a project that lies in the system's own, where others are likely to lie too."""
    parent = os.path.dirname(workspace)
    return [parent] if parent.startswith("/usr/") and parent not in ("/usr/local", "/usr/share") else []


def _secret_files_in(folders: Sequence[str]) -> Iterator[str]:
    for folder in filter(os.path.isdir, folders):
        yield from (f"{folder}/{name}" for name in _INSTALLERS_SETTINGS)
        with suppress(OSError), os.scandir(folder) as entries:
            yield from (each.path for each in entries if each.name[0] == "." and is_secret_file(each.path))


@functools.cache
def _private_system_files() -> list[str]:
    """With what only its owner may read in /etc, since the owner may be us."""
    found = list(_PRIVATE_IN_SYSTEM)
    for folder, folders, files in os.walk("/etc") if sys.platform == "linux" else ():
        for name in (*folders, *files):
            with suppress(OSError):
                mode = os.lstat(path := f"{folder}/{name}").st_mode
                is_secret = stat.S_ISREG(mode) and not name.endswith(".pem") and is_secret_file(path)
                if (is_secret or not mode & stat.S_IROTH) and os.access(path, os.R_OK):
                    found.append(path)
        folders[:] = [name for name in folders if f"{folder}/{name}" not in found]
    return found
