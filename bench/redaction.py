"""Redaction in both directions, and its speed."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import gitleaks_samples
from bench.harness import Figure, medians
from handoff_review.text.redaction import redact
from tests.support.programs import Program, Source
from tests.support.secrets import ALNUM, noise

_SAMPLES = 40
_MEGABYTE = 1_000_000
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


# Several of each are about logins, keys and databases. Move a package to the first list once its results
# have been used to change a rule.
_TUNED_ON = """
    django==5.1.4 ansible-core==2.17.7 celery==5.4.0 paramiko==3.5.0 sqlalchemy==2.0.36 scrapy==2.12.0
    eslint@9.17.0 webpack@5.97.1 next-auth@4.24.11 mongoose@8.9.2 sequelize@6.37.5
    aiohttp==3.11.11 pymongo==4.10.1 sphinx==8.1.3 authlib==1.4.0 mlflow-skinny==2.19.0 redis==5.2.1
    nonebot2==2.4.1 wechatpy==1.8.18
    koa@2.15.3 knex@3.1.0 nodemailer@6.9.16 vant@4.9.15 egg@3.29.0 ioredis@5.4.2 typeorm@0.3.20 vue@3.5.13
"""
_HELD_OUT = """
    fastapi==0.115.6 httpx==0.28.1 pytest==8.3.4 boto3==1.35.90 streamlit==1.41.1 alembic==1.14.0
    pyjwt==2.10.1 asyncssh==2.19.0 dashscope==1.20.14 docker==7.1.0
    express@4.21.2 axios@1.7.9 svelte@5.16.0 passport@0.7.0 mysql2@3.12.0 ali-oss@6.22.0 pm2@5.4.3
"""
CODE = Program("ordinary-code", _Unpacked(*_TUNED_ON.split()))
_OTHER_CODE = Program("ordinary-code", _Unpacked(*_HELD_OUT.split()))


def ordinary_code(packages: Program = CODE) -> list[str]:
    paths = sorted(path for path in packages.path.rglob("*") if path.suffix in _SOURCE and path.is_file())
    return [path.read_text(errors="replace") for path in paths]


def measure() -> Iterator[Figure]:
    yield from _secrets_removed()
    yield _lines_touched("Ordinary lines touched, tuned on", CODE)
    yield _lines_touched("Ordinary lines touched, held out", _OTHER_CODE)
    yield from _speed("".join(ordinary_code()[::50]))


def _lines_touched(what: str, packages: Program) -> Figure:
    texts = ordinary_code(packages)
    lines = sum(text.count("\n") for text in texts)
    touched = sum(sum(map(str.__ne__, text.split("\n"), redact(text).split("\n"))) for text in texts)
    detail = f"{touched} of {lines:,} lines in {len(packages.source.packages)} packages"
    return Figure(what, touched / lines * 10_000, "in 10,000", at_most=1, detail=detail)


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
    formats = [
        sample.text for rule in gitleaks_samples.rules() for sample in gitleaks_samples.samples(rule, 9)
    ]
    texts = {
        "code": code,
        "minified code": next(CODE.path.glob("mongoose*/package/dist/browser.umd.js")).read_text(),
        "base64": noise(_MEGABYTE, ALNUM + "+/"),
        "a lock file": _numbered(
            lambda n: f'"js-tokens": {{"integrity": "sha512-{noise(86, seed=n)}=="}},\n'
        ),
        "one line of names and quotes": "key='password=\"`",
        "`key=key=…`": "key=",
        "nothing but passwords": _numbered(lambda n: f"password={noise(12, seed=n)}\n"),
        "nothing but tokens of every format": "\n".join(formats),
    }
    for name, text in texts.items():
        megabyte = (text * (_MEGABYTE // len(text) + 1))[:_MEGABYTE]
        one, ten = medians(partial(redact, megabyte), partial(redact, megabyte * 10), runs=3)
        yield Figure(f"1 MB of {name}", one, "s", at_most=0.3, detail=f"10 MB take {ten / one:.1f}x as long")


def _numbered(line: Callable[[int], str]) -> str:
    return "".join(map(line, range(20_000)))
