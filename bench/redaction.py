"""Redaction in both directions, and its speed."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import gitleaks_samples
from bench.harness import Figure, medians, versus
from handoff_review.core.redaction import redact
from tests.support.programs import Program, Source

_SAMPLES = 40
_SOURCE = {".py", ".js", ".mjs", ".ts", ".tsx", ".html", ".yml", ".yaml", ".sh", ".ps1", ".cs", ".c", ".h"}


class _Unpacked(Source):
    """Packages to read: none of their dependencies, and none of their code runs."""

    installer = "npm"

    def install(self, folder: Path) -> None:
        folder.mkdir()
        uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", sys.executable]
        for package in self.packages:
            if "==" in package:
                command = [*uv, "--no-deps", "--only-binary", ":all:", "--target", folder, package]
                subprocess.run(command, check=True, capture_output=True)
            else:
                packed = subprocess.run(["npm", "pack", package], cwd=folder, check=True, capture_output=True)
                archive = folder / packed.stdout.decode().split()[-1]
                (target := archive.with_suffix("")).mkdir()
                subprocess.run(["tar", "-xzf", archive, "-C", target], check=True)

    def locate(self, folder: Path, command: str) -> Path:
        return folder


# The rules weren't tuned on any of these. Several are about logins, keys and databases.
_PACKAGES = """
    django==5.1.4 ansible-core==2.17.7 celery==5.4.0 paramiko==3.5.0 sqlalchemy==2.0.36 scrapy==2.12.0
    eslint@9.17.0 webpack@5.97.1 next-auth@4.24.11 mongoose@8.9.2 sequelize@6.37.5
"""
CODE = Program("ordinary-code", _Unpacked(*_PACKAGES.split()))


def ordinary_code() -> list[str]:
    paths = sorted(path for path in CODE.path.rglob("*") if path.suffix in _SOURCE and path.is_file())
    return [path.read_text(errors="replace") for path in paths]


def measure() -> Iterator[Figure]:
    yield from _secrets_removed()
    texts = ordinary_code()
    lines = sum(text.count("\n") for text in texts)
    touched = sum(sum(map(str.__ne__, text.split("\n"), redact(text).split("\n"))) for text in texts)
    detail = f"{touched} of {lines:,} lines in {len(_PACKAGES.split())} packages"
    yield Figure("Ordinary lines touched", touched / lines * 10_000, "in 10,000", at_most=1, detail=detail)
    yield from _speed("".join(texts))


def _secrets_removed() -> Iterator[Figure]:
    rules, leaky = gitleaks_samples.rules(), {}
    for rule in rules:
        samples = gitleaks_samples.samples(rule, _SAMPLES)
        assert len(samples) == _SAMPLES, f"too few samples match {rule['id']}"
        if leaks := sum(sample.leaks_in(redact(sample.text)) for sample in samples):
            leaky[rule["id"]] = leaks
    detail = (
        f"{len(rules) - len(leaky)} of {len(rules)}; not {', '.join(leaky)}" if leaky else f"all {len(rules)}"
    )
    what = f"gitleaks' formats removed in all of {_SAMPLES} samples"
    yield Figure(what, 100 - 100 * len(leaky) / len(rules), "%", at_least=95, detail=detail)
    total = len(rules) * _SAMPLES
    detail = f"{sum(leaky.values())} of {total:,} left 8 or more of their characters"
    yield Figure("Samples removed", 100 - 100 * sum(leaky.values()) / total, "%", detail=detail)


def _speed(code: str) -> Iterator[Figure]:
    megabyte = 1_000_000
    one, ten = medians(lambda: redact(code[:megabyte]), lambda: redact(code[: 10 * megabyte]), runs=5)
    yield Figure("1 MB of code", one, "s", at_most=0.3)
    yield Figure("Ten times as much code", ten / one, detail=versus(ten, one))
    for name, line in {
        "nothing but secrets": "password=hunter2\n",
        "one unbroken line of names": "key=",
    }.items():
        short, long = (line * (size // len(line)) for size in (20_000, 200_000))
        one, ten = medians(lambda text=short: redact(text), lambda text=long: redact(text), runs=3)
        yield Figure(f"Ten times as much of {name}", ten / one, at_most=15, detail=versus(ten, one))
