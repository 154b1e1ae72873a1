"""Finding and starting a program, without letting a workspace supply it or any code that it loads."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import unquote

# Variables that say where code is loaded from, as one path or a list.
_CODE_PATHS = """
    PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE PYTHONPYCACHEPREFIX VIRTUAL_ENV CONDA_PREFIX
    NODE_PATH NODE_COMPILE_CACHE RUBYLIB GEM_HOME GEM_PATH BUNDLE_GEMFILE PERL5LIB PERLLIB CLASSPATH JAVA_HOME
    BASH_ENV ZDOTDIR OPENSSL_CONF OPENSSL_MODULES GCONV_PATH LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT
    DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES
"""
# Variables that hold a runtime's options, of which some load code.
_CODE_OPTIONS = "NODE_OPTIONS BUN_OPTIONS RUBYOPT PERL5OPT JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS"
_WORD = r'(?:"[^"]*"|\S)+'
_OPTION = re.compile(rf'{_WORD}(?:\s+(?!"?-){_WORD})*')  # with its value
_LOADS = re.compile(
    r"(?:-[rIMm]|-(?:javaagent|agentpath):|--[\w-]*(?:require|import|load|config|env-file)[\w-]*)[=\s]*(.*)"
)


def find_program(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=trusted_path(env))


def trusted_path(env: Mapping[str, str]) -> str:
    """PATH without its relative entries, which would let a workspace name programs."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env))) or os.defpath


def lies_in(path: str | Path, workspaces: Collection[str | Path]) -> bool:
    """Whether the work under review could have changed it. A home that is a workspace doesn't count."""
    forms = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    home = Path.home().resolve()
    roots = (root for root in map(os.path.realpath, workspaces) if not home.is_relative_to(root))
    return any(form.is_relative_to(root) for root in roots for form in forms)


def without_programs_of(workspaces: Collection[str | Path], env: Mapping[str, str]) -> dict[str, str]:
    """Without such entries as `.venv/bin` on PATH, or `--require ./a.js` in NODE_OPTIONS. Blocks."""

    def is_outside(path: str) -> bool:
        """A relative path or a package's name would be looked for in the workspace."""
        return os.path.isabs(path) and not lies_in(path, workspaces)

    def is_harmless(option: str) -> bool:
        loads = _LOADS.match(option.replace('"', ""))
        return not loads or is_outside(unquote(loads[1].removeprefix("file://")))

    kept = {"PATH": os.pathsep.join(filter(is_outside, os.get_exec_path(env))) or os.defpath}
    for name in env.keys() & _CODE_PATHS.split():
        entries = re.split("[: ]" if name == "LD_PRELOAD" else ":", env[name])
        kept[name] = ":".join(filter(is_outside, entries))
    for name in env.keys() & _CODE_OPTIONS.split():
        kept[name] = " ".join(filter(is_harmless, _OPTION.findall(env[name])))
    return {name: value for name, value in {**env, **kept}.items() if value or name not in kept}
