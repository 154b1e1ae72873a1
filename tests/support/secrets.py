"""Made-up secrets. They are built here so that no file holds one for a scanner to find."""

import random
import string

ALNUM = string.ascii_letters + string.digits


def noise(length: int, alphabet: str = ALNUM, seed: object = 0) -> str:
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


def github_token(seed: object = 0) -> str:
    return "gh" + "p_" + noise(36, seed=seed)


def private_key_lines(label: str = "RSA PRIVATE") -> list[str]:
    body = [noise(64, ALNUM + "+/", seed) for seed in range(8)]
    return [f"-----BEGIN {label} KEY-----", *body, noise(18) + "==", f"-----END {label} KEY-----"]
