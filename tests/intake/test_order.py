import json
import os
import subprocess
import sys

from django.conf import settings

from tests.intake import samples

SUBJECTS = [
    "payroll salary payslip overtime pension deduction bonus",
    "firewall port packet gateway router filter address",
    "canteen soup bread menu lunch salad kitchen",
]
PROGRAM = """
import sys, django
django.setup()
from django.core.management import call_command
from topictree_site.workflows.database import prepare_database
prepare_database()
for source in sys.argv[1:]:
    call_command("import", source, "--collection", "Notes", stdout=sys.stderr)
for method, trees in [("browsing", ["se", "dscore"]), ("topological", ["topological"])]:
    call_command("rebuild", "--method", method, stdout=sys.stderr)
    for tree in trees:
        call_command("export", "--tree", tree, "--format", "json", "--out", f"{tree}.json")
"""


def note(number):
    words = SUBJECTS[number % 3].split()
    text = " ".join(words[(number // 3 * step + step**2) % 7] for step in range(1, 4 + number % 5))
    return {f"{words[0]} {words[1 + number % 6]} {number}.txt": text}


def test_the_order_of_importing_changes_no_tree(tmp_path):
    drives = [tmp_path / name for name in "abc"]
    for number in range(60):
        samples.write(drives[number // 20], note(number))

    def trees(seed, sources):
        (site := tmp_path / seed).mkdir()
        environment = {"TOPICTREE_DATA": str(site), "PYTHONHASHSEED": seed, "PYTHONPATH": str(settings.BASE_DIR)}
        environment |= {"DJANGO_SETTINGS_MODULE": "topictree_site.settings", "DATABASE_URL": ""}
        subprocess.run([sys.executable, "-c", PROGRAM, *sources], env=os.environ | environment, cwd=site, check=True)
        return {path.stem: json.loads(path.read_bytes()) for path in site.glob("*.json")}

    forwards = trees("1", drives)
    assert forwards == trees("2", drives[::-1])
    assert all(len(forwards[tree]["children"]) > 1 for tree in ("se", "dscore", "topological"))
