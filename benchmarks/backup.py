"""How long backup, restore and verify take, and in how much memory, as whole processes.

Each record of a corpus is imported as a file, so every document has an original. The baseline is `tar` on the
stopped site's data folder. Name a number of copies of the debian corpus to add a larger site: 16 is a million.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpora import ROOT, SHARED, print_row, read_corpus

CORPORA = ("debian1474", "debian")


def write_drive(corpus: str, copies: int, drive: Path) -> int:
    records = read_corpus(corpus)
    for copy in range(copies):
        for number, record in enumerate(records):
            folder = drive / str(copy) / str(number // 500)
            folder.mkdir(parents=True, exist_ok=True)
            text = f"{record['title']}\n\n{record['content']}\n\n{copy}-{number}\n"
            (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    return copies * len(records)


def run(data: Path, *command: object) -> tuple[float, float, int]:
    """Seconds, CPU seconds and the peak memory in MB."""
    environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "TOPICTREE_FILES")}
    # A child starts with its parent's peak memory, so a small process stands between.
    between = "import os, subprocess, sys; p = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); "
    between += (
        "_, status, use = os.wait4(p.pid, 0); print(use.ru_utime + use.ru_stime, use.ru_maxrss); sys.exit(status > 0)"
    )
    start = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", between, *map(str, command)], cwd=ROOT, env=environment | {"TOPICTREE_DATA": str(data)}
    )
    cpu, kilobytes = map(float, printed.split())
    return time.perf_counter() - start, cpu, round(kilobytes / 1024)


def report(corpus: str, copies: int, scratch: Path) -> None:
    topictree = (sys.executable, "-m", "topictree_site")
    data, archive = scratch / "data", scratch / "backup.tar"
    count = write_drive(corpus, copies, scratch / "drive")
    run(data, *topictree, "import", scratch / "drive")
    run(data, *topictree, "rebuild")
    for name, folder, command, written in [
        ("tar", data, ("tar", "-cf", scratch / "plain.tar", "-C", data, "."), scratch / "plain.tar"),
        ("backup", data, (*topictree, "backup", archive), archive),
        ("restore --check", data, (*topictree, "restore", archive, "--check"), None),
        ("restore", scratch / "restored", (*topictree, "restore", archive), None),
        ("verify", scratch / "restored", (*topictree, "verify"), None),
    ]:
        seconds, cpu, memory = run(folder, *command)
        size = f"{written.stat().st_size / 2**20:,.0f}" if written else ""
        print_row(f"{count:,}", name, f"{seconds:.1f}", f"{cpu:.1f}", memory, size)


def main(copies: str = "") -> None:
    if not SHARED.is_dir():
        print("Skipped: ../shared/corpora is not here.")
        return
    print_row("documents", "command", "seconds", "CPU seconds", "peak MB", "archive MB", heading=True)
    for corpus, times in [*((name, 1) for name in CORPORA), *([("debian", int(copies))] if copies else [])]:
        with tempfile.TemporaryDirectory() as scratch:
            report(corpus, times, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:2])
