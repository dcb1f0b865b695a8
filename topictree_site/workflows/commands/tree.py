"""`topictree tree SOURCE`: build a labelled topic tree and print it. Nothing is stored."""

import argparse
import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap

from clustering.formats import as_json, as_text, as_xml
from clustering.resources import Resource, analyse
from clustering.settings import METHODS, TreeSettings
from clustering.tree import LABELLERS, Tree
from topictree_site.library.batches import batches
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST
from topictree_site.readers.record import Record

Document = tuple[str, dict[str, str | Sequence[str]], str, str]

_BATCH = 500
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
        gc.freeze()
        gc.enable()
    sys.stdout.buffer.write(_FORMATS[options.format](tree, options.labels).encode())
    return 0


def _build(options: argparse.Namespace) -> Tree:
    # Imported here, so that --help answers at once.
    from tqdm import tqdm

    from clustering.parallel import WORTH_SPREADING, spread
    from topictree_site.readers.sources import read_source

    settings = TreeSettings.preset(options.method)
    records = read_source(options.source, date_order=options.dates)
    unread = _checked_batches(tqdm(records, "reading", unit=" documents", disable=None, leave=False), settings)
    first = list(islice(unread, WORTH_SPREADING // _BATCH))
    with spread(_analysed, sum(map(len, first))) as analyse_all:
        analysed = analyse_all(chain(first, unread))
        # NumPy and SciPy load while the other processes catch up.
        from clustering.builder import build_tree

        resources = list(chain.from_iterable(analysed))
    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:

        def show(stage: str, done: float) -> None:
            bar.set_description(stage, refresh=False)
            bar.update(done - bar.n)

        if options.model:
            from clustering.meaning import Encoder, with_meanings

            resources = with_meanings(resources, Encoder(options.model), lambda done: show("meaning", done))
        return build_tree(resources, settings, progress=show)


def _checked_batches(records: Iterable[Record], settings: TreeSettings) -> Iterator[list[Document]]:
    documents, count = ((record.id, record.attributes(), record.modified, record.filename) for record in records), 0
    for batch in batches(documents, _BATCH):
        settings.check_size(count := count + len(batch))
        yield batch


def _analysed(batch: list[Document]) -> list[Resource]:
    return list(starmap(analyse, batch))
