"""Run the named benchmarks, or all, each in a process of its own."""

import subprocess
import sys

from benchmarks.corpora import SHARED

ALL = ["quality", "dossiers", "change", "speed", "topological", "intake", "trees", "browsing", "api"]

if not SHARED.is_dir():
    print("Skipped: the benchmarks need the corpora and tools in ../shared.")
    sys.exit()
failed = []
for name in sys.argv[1:] or ALL:
    print(f"\n## {name}\n", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
