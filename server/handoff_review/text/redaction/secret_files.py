"""Which files are secret by name. We list them, and never store or send what they hold."""

import re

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
