"""The reading process, with a text reader that misbehaves when a file tells it to."""

import os
import runpy
import time

from topictree_site.readers.formats import text

honest = text.read


def read(path):
    order = path.read_text()
    if order == "hang":
        time.sleep(60)
    if order == "crash":
        os.abort()
    if order == "hoard":
        bytearray(2 * 1024**3)
    return honest(path)


text.read = read
runpy.run_module("topictree_site.readers.child", run_name="__main__")
