"""The login side of an agent's scripted server: which credentials it takes, and its vendor's other pages."""

import datetime
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.dialect import Request

KEY = "dummy-key"
_HOSTS = ("platform.claude.com", "api.anthropic.com", "oauth2.googleapis.com", "www.googleapis.com")


def credentials_of(request: Request) -> set[str]:
    values = (request.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
    return {value.removeprefix("Bearer").strip() for value in values} - {""}


class LoginServer:
    def __init__(self) -> None:
        self.keys = {KEY}
        self.headers: dict[str, str] = {}  # that a gateway demands too
        self.proxy_login: str | None = None
        self.pages: dict[str, Callable[[bytes], Any]] = {}  # by the path's end: from a body to JSON
        self.rejected: list[Request] = []
        self.tls: ssl.SSLContext | None = None

    def admits(self, request: Request) -> bool:
        given = credentials_of(request)
        if given and given <= self.keys and self.headers.items() <= request.headers.items():
            return True
        self.rejected.append(request)
        return False

    def page_at(self, path: str) -> Callable[[bytes], Any] | None:
        return next((page for end, page in self.pages.items() if path.partition("?")[0].endswith(end)), None)

    def as_proxy(self, url: str, certificate: Path, key_file: Path) -> dict[str, str]:
        """Variables that bring an agent's calls to its vendor's addresses here. Nothing is passed on."""
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
        name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
        signed = (
            x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
            .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, _HOSTS)), critical=False)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        certificate.write_bytes(signed.public_bytes(pem))
        key_file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key_file)
        return {
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1",
            "NODE_EXTRA_CA_CERTS": str(certificate),
            "METADATA_SERVER_DETECTION": "none",  # Google's library would look for its cloud
        }
