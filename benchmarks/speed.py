"""`topictree tree`, whole process, beside a plain pipeline that makes a bare dendrogram."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.corpora import ROOT, SHARED, corpus_path, print_row, read_corpus, write_corpus

TOPICTREE = (sys.executable, ROOT / "manage.py")


def timed(*command: str | Path, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds, and peak megabytes of the process and its children, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | (env or {}))
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.1 + (time.perf_counter() - start) / 20):
                raise SystemExit(f"{command} failed")
            return time.perf_counter() - start, peak / 2**20
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in (process, *process.children(recursive=True))))


def compare(name: str, source: Path, runs: int, options: Sequence[str] = ()) -> None:
    ours = min(timed(*TOPICTREE, "tree", source, "--format", "json", *options) for _ in range(3))
    plain = min(timed(sys.executable, SHARED / "tools" / "plain_pipeline.py", source) for _ in range(runs))
    print_row(name, *(f"{s:.2f} s, {mb:.0f} MB" for s, mb in (ours, plain)), f"{ours[0] / plain[0]:.3f}")


def main() -> None:
    print_row("corpus", "topictree tree", "plain pipeline", "ratio", heading=True)
    for name in ("debian1474", "windows1474", "swisslaw_de", "windows"):
        compare(name, corpus_path(name), 3)
    with TemporaryDirectory() as folder:
        mixed = read_corpus("debian", 50_000, 58_000) + read_corpus("swisslaw_de", 0, 2_000)
        compare("10,000 mixed, not tuned on", write_corpus(mixed, Path(folder, "mixed.jsonl")), 1)
    compare("debian", corpus_path("debian"), 1)


if __name__ == "__main__":
    main()
