"""How long the pages take that people use all day, for a reader to whom some folders are closed."""

import random
import statistics
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from benchmarks.corpora import print_row
from benchmarks.sites import browser_of, cost_of, employee, site

REQUESTS = 200


class Workload(NamedTuple):
    name: str
    target: int | None  # milliseconds at the 95th percentile, on debian
    share: int  # of all that people ask for, in per cent
    urls: list[str]


class Timing(NamedTuple):
    median: float
    slow: float  # the 95th percentile
    slow_cpu: float
    most_queries: int


def workloads(collection: Any, reader: Any, requests: int = REQUESTS) -> list[Workload]:
    """Folders, topics and words are drawn as often as documents have them."""
    from clustering.text import words
    from topictree_site.library.models import Document
    from topictree_site.trees.reading import TreeView

    draw = random.Random(0)
    readable = Document.objects.visible_to(reader).filter(collection=collection)
    ids = draw.choices(sorted(readable.values_list("pk", flat=True)), k=requests)
    documents = list(map(Document.objects.in_bulk(ids).__getitem__, ids))
    paths = TreeView(collection.builds.get(is_live=True), reader).paths(ids)
    topics = [draw.choice(path).key for path in paths.values() if path]
    titles = [words(document.title) for document in documents]
    queries = [urlencode({"q": " ".join(draw.sample(title, min(len(title), draw.randint(1, 2))))}) for title in titles]
    unfinished = [urlencode({"q": max(title, key=len)[: draw.randint(2, 6)]}) for title in titles]
    home, few = f"/c/{collection.pk}", requests // 4
    return [
        Workload("open a manual folder", 30, 20, [f"{home}/level/manual/?key=f{d.folder_id}" for d in documents]),
        Workload("open a topic", 30, 30, [f"{home}/level/se/?key=t{key}" for key in topics]),
        Workload("reveal a document in three panes", 30, 23, [f"{home}/selection/?document={pk}" for pk in ids]),
        Workload("a document's page", 30, 5, [f"/documents/{pk}/" for pk in ids]),
        Workload("search for one or two words", 100, 5, [f"{home}/search/?{query}" for query in queries]),
        Workload("search for half a word", 100, 5, [f"{home}/search/?{query}" for query in unfinished]),
        Workload("the whole main page, revealed", None, 5, [f"{home}/?document={pk}" for pk in ids[:few]]),
        Workload("the panes narrowed to a search", None, 1, [f"{home}/?{query}" for query in queries[:few]]),
        Workload("similar documents", None, 5, [f"/documents/{pk}/similar/" for pk in ids[:few]]),
        Workload("scattered dossiers", None, 1, [f"{home}/scattered/"] * 5),
    ]


def slow_of(values: Iterable[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def timings(collection: Any, requests: int = REQUESTS) -> Iterator[tuple[Workload, Timing]]:
    """In milliseconds."""
    reader = employee(collection)
    browser = browser_of(reader, **{"hx-request": "true"})
    for workload in workloads(collection, reader, requests):
        browser.get(workload.urls[0])
        costs = [cost_of(partial(browser.get, url)) for url in workload.urls]
        elapsed, busy = [1000 * cost.seconds for cost in costs], [1000 * cost.cpu_seconds for cost in costs]
        most_queries = max(cost.queries for cost in costs)
        yield workload, Timing(statistics.median(elapsed), slow_of(elapsed), slow_of(busy), most_queries)


def main() -> None:
    with site() as (_small, large):
        print(f"{large}, {large.documents.count():,} documents; milliseconds\n")
        print_row("request", "median", "95th percentile", "of CPU time", "target", "most queries", heading=True)
        for workload, (*times, queries) in timings(large):
            print_row(workload.name, *(f"{each:.1f}" for each in times), workload.target or "", queries)


if __name__ == "__main__":
    main()
