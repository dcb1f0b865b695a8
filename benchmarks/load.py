"""A real `topictree serve` over loopback: how soon a rebuild is live, and fifty people browsing meanwhile.

Each person waits two seconds on average between an answer and the next request, which is several
times as busy as people who read what they find. They go on until a worker has imported and filed
10,000 documents into the collection that they browse, and another has rebuilt it.
"""

import random
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

from benchmarks.browsing import Workload, slow_of, workloads
from benchmarks.corpora import corpus_path, print_row, write_corpus
from benchmarks.generated import generate
from benchmarks.sites import browser_of, employee, site
from benchmarks.speed import TOPICTREE, timed

PEOPLE = 50
THINKING_SECONDS = 2
IMPORTED = 10_000
TARGET_MILLISECONDS = 300
_CSRF = "a" * 32


class Answer(NamedTuple):
    workload: str
    url: str
    status: int  # 0 if the connection broke
    milliseconds: float


class Person:
    def __init__(self, port: int, user: Any) -> None:
        session = browser_of(user).cookies["sessionid"].value
        self.headers = {"Cookie": f"sessionid={session}; csrftoken={_CSRF}", "X-CSRFToken": _CSRF}
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def ask(self, url: str, method: str = "GET") -> int:
        try:
            self.connection.request(method, url, headers=self.headers | {"HX-Request": "true"})
            response = self.connection.getresponse()
            response.read()
        except (OSError, HTTPException):
            self.connection.close()
            return 0
        return response.status

    def browse(self, mix: list[Workload], seed: int, stop: Event) -> list[Answer]:
        draw, answers = random.Random(seed), []
        while not stop.wait(draw.expovariate(1 / THINKING_SECONDS)):
            (workload,) = draw.choices(mix, [each.share for each in mix])
            url, start = draw.choice(workload.urls), time.perf_counter()
            answers.append(Answer(workload.name, url, self.ask(url), 1000 * (time.perf_counter() - start)))
        return answers

    def click_rebuild(self, collection: Any) -> None:
        if (status := self.ask(f"/c/{collection.pk}/builds/start/", "POST")) != 302:
            sys.exit(f"Rebuilding was answered with {status}.")


@contextmanager
def server() -> Iterator[int]:
    """Its port."""
    with subprocess.Popen([*TOPICTREE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline() if process.stdout else "")
            yield int(address[1]) if address else sys.exit("The server did not start.")
        finally:
            process.terminate()


def wait_for_jobs() -> None:
    from topictree_site.jobs.models import Job

    while Job.objects.active().exists():
        time.sleep(0.1)
    if failed := Job.objects.exclude(state="done").first():
        sys.exit(f"{failed} is {failed.state}: {failed.error}")


def click_to_live(admin: Person, collection: Any) -> float:
    from topictree_site.jobs.models import Job

    replaced = collection.builds.filter(is_live=True, pk=collection.builds.get(is_live=True).pk)
    start = time.perf_counter()
    admin.click_rebuild(collection)
    while replaced.exists() and Job.objects.active().exists():
        time.sleep(0.02 + (time.perf_counter() - start) / 200)
    seconds = time.perf_counter() - start
    wait_for_jobs()
    return seconds


def report_rebuilds(admin: Person, small: Any, large: Any) -> None:
    print_row("rebuild", "seconds from click to live", "target", heading=True)
    first, *later = (click_to_live(admin, small) for _ in range(4))
    print_row(f"{small}, the first since the server started", f"{first:.2f}", "about 1")
    print_row(f"{small}, median of three more", f"{statistics.median(later):.2f}", "about 1")
    seconds = click_to_live(admin, large)
    command, _megabytes = timed(*TOPICTREE, "tree", corpus_path(large.name), "--format", "json")
    print_row(large, f"{seconds:.2f}", f"`topictree tree`: {command:.2f}")


def report_browsing(port: int, admin: Person, collection: Any, source: Path) -> None:
    from topictree_site.workflows.importing.running import find_source, start_import

    readers = [employee(collection) for _ in range(PEOPLE)]
    people, mix = [Person(port, reader) for reader in readers], workloads(collection, readers[0], 2000)
    stop, start = Event(), time.perf_counter()
    with ThreadPoolExecutor(PEOPLE) as pool:
        sessions = [pool.submit(person.browse, mix, seed, stop) for seed, person in enumerate(people)]
        try:
            start_import(find_source(collection, source))
            admin.click_rebuild(collection)
            wait_for_jobs()
        finally:
            stop.set()
    answers = [answer for session in sessions for answer in session.result()]
    by_name: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        by_name[answer.workload].append(answer)

    print(
        f"\n{PEOPLE} people, pausing {THINKING_SECONDS} s, for the {time.perf_counter() - start:.0f} s of both jobs\n"
    )
    print_row("request", "number", "errors", "median ms", "95th percentile", "slowest", "target", heading=True)
    for name, group in [*((each.name, by_name[each.name]) for each in mix), ("all", answers)]:
        if len(times := [answer.milliseconds for answer in group]) > 1:
            errors = sum(answer.status != 200 and not _is_gone(answer, collection) for answer in group)
            figures = (f"{value:.0f}" for value in (statistics.median(times), slow_of(times), max(times)))
            target = f"no errors, {TARGET_MILLISECONDS}" if name == "all" else ""
            print_row(name, len(group), errors, *figures, target)


def _is_gone(answer: Answer, collection: Any) -> bool:
    """A topic that the rebuild did away with is rightly not found."""
    key = answer.url.partition("key=t")[2]
    topics = collection.builds.get(is_live=True).topics
    return answer.status == 404 and key != "" and not topics.filter(key=key).exists()


def main() -> None:
    with site() as (small, large), server() as port, TemporaryDirectory() as scratch:
        source = write_corpus(generate(IMPORTED), Path(scratch, "more.jsonl"))
        admin = Person(port, employee(large, "admin"))
        admin.ask(f"/c/{small.pk}/builds/")
        report_rebuilds(admin, small, large)
        report_browsing(port, admin, large, source)


if __name__ == "__main__":
    main()
