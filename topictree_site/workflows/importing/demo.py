"""A demo collection, made on the spot from the reference docstrings of installed libraries."""

import ast
import hashlib
import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

# Libraries that every installation has: who is credited, and the share of the documents.
_LIBRARIES = {
    "scipy": ("SciPy developers", 0.5),
    "numpy": ("NumPy developers", 0.25),
    "django": ("Django Software Foundation", 0.2),
    "PIL": ("Pillow contributors", 0.05),
}
_LEFT_OUT = {"tests", "testing", "externals", "_lib", "_external", "f2py", "distutils", "locale"}
_SHORTEST, _LONGEST = 200, 6000
_MOST_A_MODULE = 12
_MARKUP = re.compile(r"^[ \t]*(?:[-=~]{3,}|(?:>>>|\.\.\.|\.\. ).*)[ \t]*\n|:\w+:(?=`)|`+|%\(\w+\)s", re.MULTILINE)


def write_demo(path: Path, size: int = 1500) -> Path:
    """Writes about `size` records as JSON Lines. The libraries are parsed, never imported."""
    with path.open("wb") as file:
        for library, (credit, share) in _LIBRARIES.items():
            for record in islice(_records(library, credit), round(size * share)):
                file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return path


def _records(library: str, credit: str) -> Iterator[dict[str, Any]]:
    spec = find_spec(library)
    if not (spec and spec.origin):
        return
    home = Path(spec.origin).parents[1]
    modules = [path.relative_to(home) for path in (home / library).rglob("*.py")]
    # An order that is fixed but not alphabetical gives a sample from the whole library.
    for module in sorted(modules, key=lambda path: hashlib.sha256(bytes(path)).digest()):
        if _LEFT_OUT.isdisjoint(module.parts):
            yield from islice(_documented(home, module, credit), _MOST_A_MODULE)


def _documented(home: Path, module: Path, credit: str) -> Iterator[dict[str, Any]]:
    source = (home / module).read_bytes()
    if b'"""' not in source:
        return
    names = [name.strip("_") for name in module.with_suffix("").parts if name != "__init__"]
    seen = set()
    for node in ast.parse(source).body:
        if not isinstance(node, ast.ClassDef | ast.FunctionDef) or node.name.startswith("_"):
            continue
        reference = re.split(r"\nExamples\n-+", ast.get_docstring(node) or "")[0]
        text = _MARKUP.sub("", reference).strip()
        if len(text) >= _SHORTEST and node.name not in seen:
            seen.add(node.name)
            summary = " ".join(re.split(r"\n\n|\.\s", text)[0].split()).rstrip(".")
            yield {
                "id": f"{module.as_posix()}:{node.name}",
                "title": f"{node.name}: {summary}" if len(summary) <= 110 else node.name,
                "authors": [credit],
                "content": text[:_LONGEST],
                "folder": "/".join(names),
                "type": "class" if isinstance(node, ast.ClassDef) else "function",
            }
