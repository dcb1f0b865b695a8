"""The real settings, with a data folder that is thrown away and quick password hashing."""

import atexit
import os
import shutil
import tempfile

# A shell that is set up for a real site must not lend the tests its bucket or its queue.
for name in [name for name in os.environ if name.startswith(("TOPICTREE_", "REDIS_URL"))]:
    del os.environ[name]
os.environ["TOPICTREE_DATA"] = tempfile.mkdtemp(prefix="topictree-tests-")
atexit.register(shutil.rmtree, os.environ["TOPICTREE_DATA"], ignore_errors=True)

from topictree_site.settings import *  # noqa: E402, F403
from topictree_site.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in service: threads and child processes that are given TOPICTREE_DATA share it.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "topictree.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
RATE_FACTOR = 1000
