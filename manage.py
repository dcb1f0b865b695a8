#!/usr/bin/env python
"""The same commands as the installed `topictree`."""

import sys

from topictree_site.cli import main

if __name__ == "__main__":
    sys.exit(main())
