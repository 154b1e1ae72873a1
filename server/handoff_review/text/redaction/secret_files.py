"""Which files are secret by name. We list them, and never store or send what they hold."""

import re

# Version control's folders, which hold every secret that was ever committed, and remotes' tokens.
HISTORIES = frozenset({".git", ".hg", ".svn", ".jj", ".bare"})

_NAMES = (
    r"\.envrc(?:\.\w+)?|\.flaskenv|\.dev\.vars(?:\.[\w-]+)?|\.renviron",
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:[_.-].*)?|ssh_host_\w+_key",
    r".+\.(?:key|p8|p12|pfx|pkcs8|pkcs12|ppk|jks|jceks|keystore|keytab|kdbx|keychain(?:-db)?|ovpn)",
    r"secring\.\w+|(?:.*[._-])?(?:private|secret)(?:[._-]?keys?)?\.(?:asc|gpg|der)",
    r"[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|dockercfg|s3cfg|boto|authinfo|terraformrc|my\.cnf)",
    r"\.git-credentials|\.vault[_-](?:token|pass(?:word)?(?:\.txt)?)|(?:.+\.)?kubeconfig",
    r"\.(?:secrets?|credentials)(?:\.local)?|credentials\.tfrc\.json|oauth_creds\.json",
    r"\.?(?:[\w-]+[._-])?(?:credentials|secrets?)(?:\.[\w-]+)?\.(?:json|ya?ml|toml|ini|properties|txt|csv)",
    r"client_secret.*\.json|service[_-]?account(?:[_-]?key)?\.json|.+-adminsdk-.+\.json",
    r".+\.tfstate(?:\.[\w.]+)?|(?:terraform|.*secrets?(?:\.auto)?)\.tfvars(?:\.json)?",
)
_ENV = r"\.env(?:[._-].*)?|.+\.env(?:\.(?:local|dev|development|test|staging|prod|production))?"
_ENV += r"|(?:dot|_)?env[._-](?:old|bak|backup|orig|saved?|copy)(?:\.txt)?"
_SECRET = re.compile(rf"(?:{'|'.join(_NAMES)}|{_ENV})(?:~|\.bak|\.old|\.orig|\.swp)?", re.DOTALL)

# Names that are secret only in these folders.
_IN_FOLDER = re.compile(
    r"(?:\.aws|\.gem|\.cargo)/credentials|\.docker/config\.json|\.kube/config|gh/hosts\.yml"
    r"|(?:\.codex|\.?composer|opencode)/auth\.json"
)

# Templates of secret files, code and prose about them, and public keys.
_HARMLESS = re.compile(
    r"(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults|schema|pub|public)(?:$|\.)"
    r"|\.(?:[cm]?[jt]sx?|pyi?|rb|go|rs|java|kt|swift|php|cs|[ch](?:pp)?|lua|md|rst|html|j2)$"
)
_HARMLESS_FOLDERS = ("templates", "workflows")  # Helm's secret.yaml, a CI job that scans for secrets
_CERTIFICATE = re.compile(r"cert|chain|bundle|pub(?:lic|key)|(?:^|[._-])(?:ca|roots?|crt|csr|crl|dh)[._-]")
SHELL_WORD = re.compile(r"""[^\s'"`<>;(){}|&=:,@*?]+""")
_MAX_COMMAND_CHARS = 20_000
_ENV_IN_NAME = re.compile(r"(?:^|[._-])(?:dot)?env(?:$|[._\d-])")
_SCRIPTS_AND_SETTINGS = (".sh", ".bash", ".zsh", ".mk", ".ini", ".cfg", ".toml", ".conf", ".properties")
_ASSIGNMENT = re.compile(rb"(?:export )?[A-Za-z_]\w*=")


def is_secret_file(path: str) -> bool:
    """`path` has forward slashes, and may be absolute."""
    folder, _, name = path.lower().rpartition("/")
    parent = folder.rpartition("/")[2]
    if name.endswith(".pem"):
        public = _HARMLESS.search(name) or _CERTIFICATE.search(name)
        return not public or bool(re.search(r"priv|(?<!pub)(?<!public[_-])(?<!public)key", name))
    if _SECRET.fullmatch(name):
        is_recipe = parent in _HARMLESS_FOLDERS and name.endswith((".yml", ".yaml"))
        return not (is_recipe or _HARMLESS.search(name))
    return bool(_IN_FOLDER.fullmatch(f"{parent}/{name}"))


def secret_files_named(command: str) -> list[str]:
    return list(filter(is_secret_file, SHELL_WORD.findall(command[:_MAX_COMMAND_CHARS])))


def is_code_or_template(path: str) -> bool:
    return bool(_HARMLESS.search(path.lower().rpartition("/")[2]))


def may_be_env_file(path: str) -> bool:
    name = path.lower().rpartition("/")[2]
    hinted = "env" in name and _ENV_IN_NAME.search(name)
    return bool(hinted) and not (is_code_or_template(name) or name.endswith(_SCRIPTS_AND_SETTINGS))


def is_renamed_env_file(path: str, data: bytes) -> bool:
    """Such as `env.txt` or `old-env`, with nothing but variables in it."""
    if not may_be_env_file(path):
        return False
    lines = [line for line in map(bytes.strip, data.splitlines()) if line and not line.startswith(b"#")]
    return bool(lines) and all(map(_ASSIGNMENT.match, lines))
