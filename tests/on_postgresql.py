"""`python -m tests.on_postgresql [pytest's arguments]` runs tests on a PostgreSQL server that it starts."""

import os
import subprocess
import sys

from tests.servers import private_postgresql

if __name__ == "__main__":
    # Tests roll their rows back, so statistics would say that every table is empty, and mislead the planner.
    with private_postgresql("--autovacuum=off", "--jit=off") as server:
        environment = os.environ | {"DATABASE_URL": server.url_of("postgres")}
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment))
