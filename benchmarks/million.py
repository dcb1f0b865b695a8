"""Importing, building, browsing and editing 100,000 and 1,000,000 generated documents.

Importing takes longest. With `python -m benchmarks.million FOLDER`, the imported data folders are
kept in FOLDER, and a later run starts from copies of them. It needs 12 GB of disk.
"""

import multiprocessing
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import browsing, trees
from benchmarks.corpora import print_row, write_corpus
from benchmarks.generated import generate
from benchmarks.sites import close_folders, use_data_folder
from benchmarks.speed import TOPICTREE, timed

SIZES = (100_000, 1_000_000)
REQUESTS = 100
PAGE_TARGET = 60

Rows = dict[str, tuple[str, str]]  # by name, the cell and the target


def command(folder: Path, *arguments: str | Path) -> tuple[float, float]:
    return timed(*TOPICTREE, *arguments, env={"TOPICTREE_DATA": str(folder)})


def on_site(folder: Path, work: Callable[[Any], Any]) -> Any:
    """In a process of its own, since one process can open only one data folder."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_data_folder, (folder,)) as pool:
        return pool.submit(_with_collection, work).result()


def _with_collection(work: Callable[[Any], Any]) -> Any:
    from topictree_site.library.collections import choose_collection

    return work(choose_collection(None))


def use_pages(collection: Any) -> Rows:
    rows = {}
    for workload, timing in browsing.timings(collection, REQUESTS):
        target = f"{PAGE_TARGET} ms at the 95th" if workload.target == PAGE_TARGET // 2 else ""
        rows[workload.name] = f"{timing.median:.0f} / {timing.slow:.0f} ms, {timing.most_queries} queries", target
    return rows | {
        name: (f"{cell} s", "") for name, cell in trees.measure(trees.Admin(collection).daily_steps()).items()
    }


def measure(size: int, kept: Path | None, scratch: Path) -> tuple[dict[str, tuple[float, float]], Rows]:
    """The seconds and megabytes of the commands, and the rows of the pages."""
    folder, commands = scratch / "data", {}
    if kept and (kept / str(size)).exists():
        shutil.copytree(kept / str(size), folder)
    else:
        source = write_corpus(generate(size), scratch / "generated.jsonl")
        commands["import"] = command(folder, "import", source, "--collection", "generated")
        if kept:
            shutil.copytree(folder, kept / str(size))
    on_site(folder, close_folders)
    commands["rebuild"] = command(folder, "rebuild")
    return commands, on_site(folder, use_pages)


def main(kept: str = "") -> None:
    results = []
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            results.append(measure(size, Path(kept) if kept else None, Path(scratch)))
    (small, small_pages), (large, large_pages) = results
    sizes = [f"{size:,}" for size in SIZES]
    print_row("command, all its processes", *sizes, "ratio", "target", heading=True)
    for name, target in (("import", "ratio 13"), ("rebuild", "600 s, 8,192 MB; ratio 13")):
        if name in small and name in large:
            cells = (f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in (small[name], large[name]))
            print_row(f"`{name}`", *cells, f"{large[name][0] / small[name][0]:.1f}", target)
    print("\nA restricted reader's median / 95th percentile, then an admin's page / worker / longest transaction.\n")
    print_row("page", *sizes, "target", heading=True)
    for name, (cell, _target) in small_pages.items():
        print_row(name, cell, *large_pages[name])


if __name__ == "__main__":
    main(*sys.argv[1:2])
