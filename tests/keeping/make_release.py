"""Keeps a small site as this release stores it, so that every later release is tested on it.

    python -m tests.keeping.make_release

Run it once for each release, with its final migrations. Never make the files of a published release again.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from topictree_site.release import RELEASE

RELEASES = Path(__file__).parent / "releases"
NOBODY = {"uid": 0, "gid": 0, "uname": "", "gname": ""}


def main(out=RELEASES / RELEASE):
    for name in [name for name in os.environ if name.startswith("TOPICTREE_") or name in ("DATABASE_URL", "REDIS_URL")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        (data / "secret-key").write_text("the-key-of-a-sample-site-that-is-for-tests-alone-0123456789")
        os.environ |= {"TOPICTREE_DATA": str(data), "DJANGO_SETTINGS_MODULE": "topictree_site.settings"}
        facts = make_site(Path(scratch))
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        (out / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        shutil.copyfile(Path(scratch, "backup.tar"), out / "backup.tar")
        with tarfile.open(out / "data.tar.gz", "w:gz") as packed:
            for name in ("secret-key", "topictree.sqlite3", "files"):
                packed.add(data / name, name, filter=lambda entry: entry.replace(**NOBODY, deep=False))
    print(f"Wrote {out}")


def make_site(scratch):
    import django

    django.setup()
    from django.db import connection

    from tests.keeping.sample_site import fill
    from topictree_site.jobs.progress import Progress
    from topictree_site.workflows.backup.writing import back_up_to
    from topictree_site.workflows.database import prepare_database

    prepare_database()
    facts = fill(scratch / "drive")
    back_up_to(scratch / "backup.tar", Progress())
    connection.cursor().execute("VACUUM")
    connection.close()
    return facts


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
