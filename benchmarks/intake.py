"""How fast files are imported, beside the bare parsing libraries, and in how much memory.

Each import runs in a process of its own on an empty site, and is timed from the call to the
finished report: starting the readers, parsing, analysis, originals, rows and the search index.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FILES_A_FORMAT = 800
DISTINCT_TEXTS = 40
WORDS_A_FILE = 2000


def pdfium_text(path: Path) -> object:
    import pypdfium2

    document = pypdfium2.PdfDocument(path)
    return document.get_metadata_dict(), [page.get_textpage().get_text_range() for page in document]


def docx_text(path: Path) -> object:
    from docx import Document

    return [paragraph.text for paragraph in Document(str(path)).paragraphs]


def pptx_text(path: Path) -> object:
    from pptx import Presentation

    shapes = (shape for slide in Presentation(str(path)).slides for shape in slide.shapes)
    return [shape.text_frame.text for shape in shapes if shape.has_text_frame]


def calamine_text(path: Path) -> object:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_path(path)
    return [workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names]


def oxide_text(path: Path) -> object:
    from office_oxide import extract_text

    return extract_text(path)


BARE: dict[str, dict[str, Callable[[Path], object]]] = {
    "pdf": {"pypdfium2": pdfium_text},
    "docx": {"python-docx": docx_text, "office-oxide": oxide_text},
    "pptx": {"python-pptx": pptx_text, "office-oxide": oxide_text},
    "xlsx": {"python-calamine": calamine_text, "office-oxide": oxide_text},
}


def make_file(ending: str, words: list[str]) -> bytes:
    from tests.intake import samples

    def pieces(size: int) -> list[str]:
        return [" ".join(words[start : start + size]) for start in range(0, len(words), size)]

    heading = " ".join(words[:5])
    if ending == "pdf":
        return samples.pdf(" ".join(words), heading=heading)
    if ending == "docx":
        return samples.docx("\n".join(pieces(50)), heading=heading)
    if ending == "pptx":
        return samples.pptx([(heading, text) for text in pieces(100)])
    return samples.xlsx([[row, f"'{text}", row * 1.5, row % 7] for row, text in enumerate(pieces(5))])


def write_files(folder: Path, ending: str, contents: list[bytes], count: int) -> list[Path]:
    paths = [folder / f"{number // 100}/{number}.{ending}" for number in range(count)]
    for number, (path, data) in enumerate(zip(paths, cycle(contents), strict=False)):
        path.parent.mkdir(parents=True, exist_ok=True)
        # A comment at the end makes each file different, so that every original is stored.
        comment = b"\n%%%08d" % number
        is_zip = data.startswith(b"PK")
        path.write_bytes(data[:-2] + bytes([len(comment), 0]) + comment if is_zip else data + comment)
    return paths


def bare_rate(read: Callable[[Path], object], paths: list[Path]) -> float:
    read(paths[0])
    start = time.perf_counter()
    for path in paths:
        read(path)
    return len(paths) / (time.perf_counter() - start)


def measure_import(source: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as data:
        environment = {
            **os.environ,
            "TOPICTREE_DATA": data,
            "DATABASE_URL": "",
            "DJANGO_SETTINGS_MODULE": "topictree_site.settings",
        }
        program = "import sys, benchmarks.intake as b; b.import_twice(sys.argv[1])"
        command = [sys.executable, "-c", program, str(source)]
        return json.loads(subprocess.check_output(command, env=environment, cwd=ROOT))


def import_twice(source: str) -> None:
    import django

    django.setup()
    from topictree_site.library.collections import create_collection
    from topictree_site.workflows.database import prepare_database
    from topictree_site.workflows.importing.running import import_now

    prepare_database()
    collection = create_collection("Benchmark")
    figures: dict[str, Any] = {}
    for run in ("first", "again"):
        start = time.perf_counter()
        report = import_now(collection, source)
        figures[run] = time.perf_counter() - start
        if problem := report.problems.first():
            sys.exit(str(problem))
    # Not getrusage, whose peak a process inherits from the one that started it.
    status = Path("/proc/self/status")
    peak = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan"
    figures["megabytes"] = float(peak) / 1024
    print(json.dumps(figures))


def formats(scratch: Path, texts: list[str]) -> None:
    words = cycle(" ".join(texts).split())
    bodies = [list(islice(words, WORDS_A_FILE)) for _ in range(DISTINCT_TEXTS)]
    print(f"{FILES_A_FORMAT:,} files a format, of {WORDS_A_FILE:,} words each, in files a second\n")
    print("| format | import | bare library, one process | its speed | ratio |\n|---|---|---|---|---|")
    for ending, libraries in BARE.items():
        contents = [make_file(ending, body) for body in bodies]
        paths = write_files(scratch / ending, ending, contents, FILES_A_FORMAT)
        ours = len(paths) / measure_import(scratch / ending)["first"]
        for library, read in libraries.items():
            theirs = bare_rate(read, paths[: 2 * DISTINCT_TEXTS])
            print(f"| {ending} | {ours:,.0f} | {library} | {theirs:,.0f} | {ours / theirs:.2f} |")


def growth(scratch: Path, texts: list[str]) -> None:
    print("\n| source | first import | again, unchanged | ratio | peak memory |\n|---|---|---|---|---|")
    sources = {}
    for count in (2500, 10_000):
        sources[f"{count:,} text files"] = folder = scratch / f"text{count}"
        write_files(folder, "txt", [text.encode() for text in texts], count)
    for count in (4000, 16_000):
        sources[f"{count:,} JSON Lines"] = path = scratch / f"{count}.jsonl"
        with path.open("w") as file:
            for number, text in zip(range(count), cycle(texts), strict=False):
                record = {"id": number, "title": text[:40], "content": text, "folder": number // 100}
                print(json.dumps(record), file=file)
    for name, source in sources.items():
        first, again, megabytes = measure_import(source).values()
        print(f"| {name} | {first:.1f} s | {again:.2f} s | 1/{first / again:.0f} | {megabytes:.0f} MB |")


def main() -> None:
    from topictree_site.workflows.importing.demo import write_demo

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        lines = write_demo(scratch / "demo.jsonl").read_bytes().splitlines()
        texts = [json.loads(line)["content"] for line in lines]
        formats(scratch, texts)
        growth(scratch, texts)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    main()
