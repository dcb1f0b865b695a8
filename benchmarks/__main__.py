"""Run the named benchmarks, or all, each in a process of its own."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.corpora import SHARED

BUILDER = ["quality", "dossiers", "change", "speed", "topological"]
SITE = ["intake", "trees", "browsing", "api", "commands", "backup", "load", "million"]

if not SHARED.is_dir():
    print("Skipped: the benchmarks need the corpora and tools in ../shared.")
    sys.exit()
failed = []
with TemporaryDirectory() as site:
    for name in sys.argv[1:] or BUILDER + SITE:
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"], env={"BENCHMARK_SITE": site, **os.environ}):
            failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
