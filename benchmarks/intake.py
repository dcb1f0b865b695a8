"""How fast files are imported, beside the bare parsing libraries, and in how much memory.

Each import runs in a process of its own on an empty site, and is timed from the call to the
finished report: starting the readers, parsing, analysis, originals, rows and the search index.
The bare library only extracts the text. Files are made of the demo's words, or are copies of the real
samples in ../shared/files; their texts repeat, so fewer words are new than on a real drive.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT.parent / "shared" / "files"
#: Words a file, and how many files. Even the fewest take some seconds, so that starting up does not decide.
SIZES = {200: 8000, 2000: 3000, 20_000: 500}
WITH_PHOTOS = 2000, 600
PHOTOS_A_FILE = 4
SLOWNESS = {"pdf": 3}  # so many times fewer files take as long
COPIES_OF_SAMPLES = 8000
DISTINCT_WORDS = 200_000  # the texts of one size repeat after so many
MOST_DISTINCT_FILES = 100
BARE_SECONDS = 1.5


def pdfium_text(path: Path) -> object:
    import pypdfium2

    document = pypdfium2.PdfDocument(path)
    return document.get_metadata_dict(), [page.get_textpage().get_text_range() for page in document]


def oxide_text(path: Path) -> object:
    from office_oxide import extract_text

    return extract_text(path)


def python_docx_text(path: Path) -> object:
    from docx import Document

    return [paragraph.text for paragraph in Document(str(path)).paragraphs]


def python_pptx_text(path: Path) -> object:
    from pptx import Presentation

    return [shape.text for slide in Presentation(str(path)).slides for shape in slide.shapes if shape.has_text_frame]


def calamine_cells(path: Path) -> object:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        return [workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names]


#: The library that the product itself parses each format with, and the format's own Python library.
BARE = {
    "pdf": (pdfium_text, pdfium_text),
    "docx": (oxide_text, python_docx_text),
    "pptx": (oxide_text, python_pptx_text),
    "xlsx": (oxide_text, calamine_cells),
}


def photo(seed: int) -> bytes:
    """Half a megabyte that, like a real one, cannot be packed further."""
    from PIL import Image

    data = io.BytesIO()
    Image.frombytes("RGB", (1000, 800), Random(seed).randbytes(2_400_000)).save(data, "JPEG")
    return data.getvalue()


def make_file(ending: str, words: list[str], photos: Sequence[bytes] = ()) -> bytes:
    from tests.intake import samples

    def pieces(size: int) -> list[str]:
        return [" ".join(words[start : start + size]) for start in range(0, len(words), size)]

    heading = " ".join(words[:5])
    if ending == "pdf":
        return samples.pdf(" ".join(words), heading=heading)
    if ending == "docx":
        return samples.docx("\n".join(pieces(50)), heading=heading, photos=photos)
    if ending == "pptx":
        return samples.pptx([(heading, text) for text in pieces(100)], photos=photos)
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


def measure_bare(read: Callable[[Path], object], paths: list[Path]) -> tuple[float, float]:
    """Files a second, and seconds of CPU a file."""
    read(paths[0])
    start, cpu = time.perf_counter(), time.process_time()
    for done, path in enumerate(paths, 1):
        read(path)
        if done >= MOST_DISTINCT_FILES and time.perf_counter() - start > BARE_SECONDS:
            break
    return done / (time.perf_counter() - start), (time.process_time() - cpu) / done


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
        start, before = time.perf_counter(), os.times()
        report = import_now(collection, source)
        figures[run] = time.perf_counter() - start
        spent = [after - earlier for after, earlier in zip(os.times(), before, strict=True)]
        figures[f"{run}_storing_cpu"], figures[f"{run}_reading_cpu"] = sum(spent[:2]), sum(spent[2:4])
        if problem := report.problems.first():
            sys.exit(str(problem))
    # Not getrusage, whose peak a process inherits from the one that started it.
    status = Path("/proc/self/status")
    peak = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan"
    figures["megabytes"] = float(peak) / 1024
    print(json.dumps(figures))


def kinds_of_files(ending: str, texts: list[str]) -> Iterator[tuple[str, list[bytes], int]]:
    """A description, the distinct files, and how many to make of them."""
    words = cycle(" ".join(texts).split())
    for size, count in SIZES.items():
        distinct = min(MOST_DISTINCT_FILES, DISTINCT_WORDS // size)
        yield f"{size:,} words", [make_file(ending, list(islice(words, size))) for _ in range(distinct)], count
    if ending in ("docx", "pptx"):
        size, count = WITH_PHOTOS
        photos = list(map(photo, range(PHOTOS_A_FILE)))
        contents = [make_file(ending, list(islice(words, size)), photos) for _ in range(DISTINCT_WORDS // size)]
        yield f"{size:,} words and {PHOTOS_A_FILE} photos", contents, count
    if SAMPLES.is_dir():
        listed = json.loads((SAMPLES / "manifest.json").read_bytes())["files"]
        names = [each["file"] for each in listed if each["expected"]["phrase"] and each["file"].endswith(f".{ending}")]
        yield "real samples", [(SAMPLES / name).read_bytes() for name in names], COPIES_OF_SAMPLES


def formats(scratch: Path, texts: list[str]) -> None:
    print("Files a second, and milliseconds of CPU a file\n")
    print("| format | files | import | parser | ratio | format's own | ratio | parser CPU | reading | storing |")
    print("|---" * 10 + "|")
    for ending, readers in BARE.items():
        for kind, contents, count in kinds_of_files(ending, texts):
            paths = write_files(scratch / ending, ending, contents, count // SLOWNESS.get(ending, 1))
            os.sync()  # or the import would wait for the disk to take these files too
            figures = measure_import(scratch / ending)
            ours = len(paths) / figures["first"]
            bare = {read: measure_bare(read, paths) for read in set(readers)}
            costs = [
                bare[readers[0]][1],
                *(figures[f"first_{side}_cpu"] / len(paths) for side in ("reading", "storing")),
            ]
            speeds = " | ".join(f"{bare[read][0]:,.0f} | {ours / bare[read][0]:.2f}" for read in readers)
            milliseconds = " | ".join(f"{cost * 1000:.2f}" for cost in costs)
            print(f"| {ending} | {len(paths):,}, {kind} | {ours:,.0f} | {speeds} | {milliseconds} |", flush=True)
            shutil.rmtree(scratch / ending)


def growth(scratch: Path, texts: list[str]) -> None:
    print("\n| source | first import | again, unchanged | ratio | peak memory |\n|---|---|---|---|---|")
    sources = {}
    for count in (2500, 10_000):
        sources[f"{count:,} text files"] = folder = scratch / f"text{count}"
        write_files(folder, "txt", [text.encode() for text in texts], count)
    for count in (10_000, 40_000):
        sources[f"{count:,} JSON Lines"] = path = scratch / f"{count}.jsonl"
        with path.open("w") as file:
            for number, text in zip(range(count), cycle(texts), strict=False):
                record = {"id": number, "title": text[:40], "content": text, "folder": number // 100}
                print(json.dumps(record), file=file)
    for name, source in sources.items():
        os.sync()
        first, again, megabytes = map(measure_import(source).__getitem__, ("first", "again", "megabytes"))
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
