"""`topictree tree SOURCE`: build a labelled topic tree and print it. Nothing is stored."""

import argparse
import gc
import sys

from clustering.formats import as_json, as_text, as_xml
from clustering.settings import METHODS, TreeSettings
from clustering.tree import LABELLERS, Tree
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST

_FORMATS = {"text": as_text, "json": as_json, "xml": as_xml}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="topictree tree", description=__doc__)
    parser.add_argument("source", help="a folder, a ZIP file, a table or JSON Lines")
    parser.add_argument("--method", choices=METHODS, default="browsing")
    parser.add_argument("--labels", choices=LABELLERS, default="se")
    parser.add_argument("--format", choices=_FORMATS, default="text")
    parser.add_argument(
        "--dates", choices=[DAY_FIRST, MONTH_FIRST], default="", help="how to read 01/02/2024 in a table"
    )
    parser.add_argument("--model", help="also group by meaning, with this ONNX sentence model (a name or a folder)")
    options = parser.parse_args(argv)
    # Millions of objects are made and none is freed, so collecting garbage would only cost time.
    gc.disable()
    try:
        tree = _build(options)
    except ValueError as error:
        print(error, file=sys.stderr)
        return 1
    finally:
        gc.enable()
    sys.stdout.buffer.write(_FORMATS[options.format](tree, options.labels).encode())
    return 0


def _build(options: argparse.Namespace) -> Tree:
    # Imported here, so that --help answers at once.
    from tqdm import tqdm

    from clustering.builder import build_tree
    from clustering.resources import analyse
    from topictree_site.readers.sources import read_source

    settings, resources = TreeSettings.preset(options.method), []
    records = read_source(options.source, date_order=options.dates)
    for record in tqdm(records, "reading", unit=" documents", disable=None, leave=False):
        resources.append(analyse(record.id, record.attributes(), record.modified))
        settings.check_size(len(resources))
    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:

        def show(stage: str, done: float) -> None:
            bar.set_description(stage, refresh=False)
            bar.update(done - bar.n)

        if options.model:
            from clustering.meaning import Encoder, with_meanings

            resources = with_meanings(resources, Encoder(options.model), lambda done: show("meaning", done))
        return build_tree(resources, settings, progress=show)
