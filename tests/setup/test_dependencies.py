import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from django.conf import settings

PACKAGES = ("clustering", "topictree_site")


def plain(requirement):
    return re.match(r"[\w.-]+", requirement).group().lower().replace("_", "-")


def imported_modules():
    for package in PACKAGES:
        for path in (settings.BASE_DIR / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module.partition(".")[0]


def test_everything_that_the_product_imports_is_declared():
    lines = (settings.BASE_DIR / "requirements.txt").read_text().splitlines()
    extras = tomllib.loads((settings.BASE_DIR / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    lines += [line for extra, needs in extras.items() if extra not in ("dev", "bench") for line in needs]
    declared = {plain(line) for line in lines if line and not line.startswith("#")}
    providers = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - set(PACKAGES)
    # A module of an extra that is not installed here goes by its own name.
    assert {name for name in modules if declared.isdisjoint(map(plain, providers.get(name, [name])))} == set()
