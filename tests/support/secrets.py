"""Made-up secrets. They are built here so that no file holds one for a scanner to find."""

import base64
import random
import string

ALNUM = string.ascii_letters + string.digits


def noise(length: int, alphabet: str = ALNUM, seed: object = 0) -> str:
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


def github_token(seed: object = 0) -> str:
    return "gh" + "p_" + noise(36, seed=seed)


def web_token(seed: object = 0) -> str:
    parts = ['{"alg":"HS256"}', f'{{"sub":"{noise(30, seed=seed)}"}}', noise(32, seed=seed)]
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def private_key_lines(label: str = "RSA PRIVATE") -> list[str]:
    body = [noise(64, ALNUM + "+/", seed) for seed in range(8)]
    return [f"-----BEGIN {label} KEY-----", *body, noise(18) + "==", f"-----END {label} KEY-----"]
