"""`topictree tree`, whole process, beside a plain pipeline that makes a bare dendrogram."""

import os
import subprocess
import sys
import time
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
            if process.wait(min(1, 0.1 + (time.perf_counter() - start) / 20)):
                raise SystemExit(f"{command} failed")
            return time.perf_counter() - start, peak / 2**20
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in (process, *process.children(recursive=True))))


def compare(name: str, source: Path, runs: int, target: str = "") -> None:
    ours = min(timed(*TOPICTREE, "tree", source, "--format", "json") for _ in range(3))
    plain = min(timed(sys.executable, SHARED / "tools" / "plain_pipeline.py", source) for _ in range(runs))
    print_row(name, *(f"{s:.2f} s, {mb:.0f} MB" for s, mb in (ours, plain)), f"{ours[0] / plain[0]:.3f}", target)


def published(folder: Path) -> None:
    """The exact preset at 20,000 documents, and how soon it refuses too many."""
    source = write_corpus(read_corpus("debian", 0, 20_000), folder / "published.jsonl")
    seconds, megabytes = timed(*TOPICTREE, "tree", source, "--method", "published")
    start = time.perf_counter()
    refusal = subprocess.run([*TOPICTREE, "tree", corpus_path("debian"), "--method", "published"], capture_output=True)
    if not refusal.returncode:
        raise SystemExit("The published preset took all of debian.")
    waited = time.perf_counter() - start
    print(
        f"\n`published`: 20,000 documents in {seconds:.1f} s and {megabytes:.0f} MB; debian refused in {waited:.1f} s."
    )


def main() -> None:
    print_row("corpus", "topictree tree", "plain pipeline", "ratio", "target", heading=True)
    for name, target in {"debian1474": "1", "windows1474": "1", "swisslaw_de": "", "windows": "0.5"}.items():
        compare(name, corpus_path(name), 3, target)
    with TemporaryDirectory() as folder:
        mixed = read_corpus("debian", 50_000, 58_000) + read_corpus("swisslaw_de", 0, 2_000)
        compare("10,000 mixed, not tuned on", write_corpus(mixed, Path(folder, "mixed.jsonl")), 1)
        compare("debian", corpus_path("debian"), 1, "0.067")
        published(Path(folder))


if __name__ == "__main__":
    main()
