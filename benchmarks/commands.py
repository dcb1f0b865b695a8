"""How long the commands take, whole process, on a small and on a large collection."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpora import corpus_path, print_row, read_corpus, write_corpus
from benchmarks.sites import CORPORA, site
from benchmarks.speed import TOPICTREE, timed

ADDED = 100


def commands(name: str, scratch: Path) -> dict[str, list[str | Path]]:
    added = write_corpus(read_corpus("rocky", 0, ADDED), scratch / "added.jsonl")
    chosen = ("--collection", name)
    return {
        "`import` again, unchanged": ["import", corpus_path(name), *chosen],
        f"`import` and file {ADDED} more": ["import", added, *chosen],
        "`export` as JSON": ["export", *chosen],
        "`export` as CSV": ["export", "--format", "csv", *chosen],
        "`export` as folders": ["export", "--format", "folders", "--out", scratch / name, *chosen],
        "`rebuild`": ["rebuild", *chosen],
        "`import` into a new collection": ["import", corpus_path(name), "--collection", f"new {name}"],
    }


def cell(*arguments: str | Path) -> str:
    return "{:.2f} s, {:.0f} MB".format(*timed(*TOPICTREE, *arguments))


def main() -> None:
    with site(), TemporaryDirectory() as scratch:
        print_row("command", *CORPORA, heading=True)
        for asked in (["--help"], ["import", "--help"], ["tree", "--help"]):
            print_row(f"`{' '.join(asked)}`", f"{min(wall_seconds(*asked) for _ in range(3)):.2f} s", "")
        small, large = (commands(name, Path(scratch)) for name in CORPORA)
        for name in small:
            print_row(name, cell(*small[name]), cell(*large[name]))


def wall_seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([*TOPICTREE, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
