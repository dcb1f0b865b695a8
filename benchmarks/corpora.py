"""The real corpora, the judge of trees, and printing tables."""

import gzip
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clustering.resources import Resource, analyse

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
FOUR = ("sourcegraph", "rocky", "debian1474", "windows1474")

Record = dict[str, Any]


def corpus_path(name: str) -> Path:
    return SHARED / "corpora" / f"{name}.jsonl.gz"


def read_corpus(name: str, start: int = 0, stop: int | None = None) -> list[Record]:
    with gzip.open(corpus_path(name)) as lines:
        return [json.loads(line) for line in islice(lines, start, stop)]


def write_corpus(records: Iterable[Record], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def resources_of(records: Iterable[Record]) -> list[Resource]:
    attributes = ("title", "authors", "tags", "content")
    return [analyse(r["id"], {name: r[name] for name in attributes}, r["modified"] or "") for r in records]


def find_times(records: Sequence[Record], trees: Sequence[str]) -> list[dict[str, float]]:
    """The simulated searcher's figures for each tree, which is JSON or the word "manual"."""
    with TemporaryDirectory() as folder:
        arguments = [str(write_corpus(records, Path(folder, "corpus.jsonl")))]
        for number, tree in enumerate(trees):
            path = Path(folder, f"{number}.json")
            path.write_text(tree, encoding="utf-8")
            arguments.append(tree if tree == "manual" else str(path))
        printed = subprocess.check_output([sys.executable, SHARED / "tools" / "findtime.py", *arguments, "--json"])
    return [json.loads(line) for line in printed.splitlines()]


def print_row(*cells: object, heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        print("|" + "---|" * len(cells))
