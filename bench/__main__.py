"""Runs the topics named, or all of them, and prints a Markdown table for each."""

import importlib
import pkgutil
import sys
from pathlib import Path

from bench.harness import Figure


def row(figure: Figure) -> str:
    unit = figure.unit if figure.unit in ("x", "%") else f" {figure.unit}"
    bounds = (("at most", figure.at_most), ("at least", figure.at_least))
    target = ", ".join(f"{word} {bound:g}{unit}" for word, bound in bounds if bound is not None)
    verdict = "" if figure.met else " (missed)"
    value = (
        f"{figure.value:,.0f}" if figure.value > 100 else f"{figure.value:.{4 if figure.value > 99 else 3}g}"
    )
    return f"| {figure.what} | {value}{unit} | {target}{verdict} | {figure.detail} |"


def main() -> None:
    modules = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
    for name in sys.argv[1:] or [name for name in modules if name != "__main__"]:
        if measure := getattr(importlib.import_module(f"bench.{name}"), "measure", None):
            print(f"\n### {name}\n\n| what | result | target | measured |\n|---|---|---|---|", flush=True)
            for figure in measure():
                print(row(figure), flush=True)


main()
