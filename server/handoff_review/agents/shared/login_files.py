"""Keys and certificates that an agent's variables name, where the sandbox would hide them from it."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from handoff_review.agents.interface import Assignment, Env

_VARIABLES = """
    GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
    AZURE_FEDERATED_TOKEN_FILE AZURE_CLIENT_CERTIFICATE_PATH CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY
    NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE AWS_CA_BUNDLE CODEX_CA_CERTIFICATE
"""


def login_files(workspace: Path, env: Env, hidden: Sequence[Path]) -> dict[str, Path]:
    """By variable, those in the workspace or in a hidden folder. Blocks."""
    named = {name: (workspace / env[name]).resolve() for name in _VARIABLES.split() if env.get(name)}
    closed = {workspace.resolve(), *hidden}
    return {name: file for name, file in named.items() if file.is_file() and closed & {file, *file.parents}}


def copy_for_agent(assignment: Assignment, files: Mapping[str, Path]) -> Path:
    """A folder that none of the model's tools can read, with each file under its variable's name."""
    beside = assignment.beside_scratch("login-")
    folder = Path(tempfile.mkdtemp(prefix=beside.name, dir=beside.parent))
    for name, file in files.items():
        shutil.copyfile(file, folder / name)
    return folder
