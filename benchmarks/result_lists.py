"""Lists of search results, simulated from the corpora: a subject is a manual folder, a snippet 30 words."""

import re
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score

from benchmarks.corpora import Record, read_corpus
from clustering.topological_results import Result

ENGLISH = ("debian", "windows", "sourcegraph", "rocky")
AMBIGUOUS = ("server", "image", "power", "record", "control", "client", "event", "source", "block", "object", "index")
SNIPPET_WORDS = 30
UNJUDGED = -1
_CHATTER = ("site", "home", "page", "news", "information", "online", "find", "reviews", "buy", "best")
#: These, and every folder whose name has an even checksum, were looked at while the method's constants were set.
_SEEN = ("fonts", "gnu-r", "haskell", "perl", "ruby", "rust", "golang", "hamradio", "mail", "games", "sound")

Rng = np.random.Generator
Drawn = list[tuple[Record, int]]
corpus = cache(read_corpus)


class Listing(NamedTuple):
    results: list[Result]
    subjects: np.ndarray
    query: str = ""

    @classmethod
    def of(cls, drawn: Drawn, query: str = "") -> "Listing":
        results = [
            Result(str(number), record["title"], _snippet(record["content"], query), text=record["content"])
            for number, (record, _) in enumerate(drawn)
        ]
        return cls(results, np.array([subject for _, subject in drawn]), query)

    def snippets(self) -> list[Result]:
        return [replace(result, text="") for result in self.results]

    def tf_idf(self) -> Any:
        return TfidfVectorizer(stop_words="english").fit_transform(f"{r.title} {r.snippet}" for r in self.results)


class Subject(NamedTuple):
    corpus: str
    records: list[Record]
    #: The column of the word that names it, and the share of its snippets that have each word of the corpus.
    name: int
    shares: np.ndarray


def mixture(rng: Rng, names: tuple[str, ...], total: int = 100) -> Listing:
    return Listing.of(_draw(rng, [list(_folders(name).values()) for name in names], _uneven_sizes(rng, total, 1)))


def ambiguous(rng: Rng) -> Listing:
    """Documents that have one word, cut around it: a few senses, one of them large, and 30 unjudged strays."""
    query = str(rng.choice(AMBIGUOUS))
    return Listing.of(_with_strays(rng, [_mentioning(query)], _uneven_sizes(rng, 70, 0.5), 30), query)


def noisy(rng: Rng) -> Listing:
    """A long tail of subjects down to one result, 40 unjudged strays, and the chatter of web pages in shorter texts."""
    ranks = np.arange(1.0, rng.integers(7, 15)) ** -rng.uniform(0.8, 2)
    sizes = sorted((1 + rng.multinomial(60 - len(ranks), ranks / ranks.sum())).tolist(), reverse=True)
    found = Listing.of(_with_strays(rng, [list(_folders(name).values()) for name in ENGLISH], sizes, 40))

    def with_chatter(result: Result) -> Result:
        site = " | The Free Answers Portal" if rng.random() < 0.1 else ""
        words = [*result.snippet.split()[:20], *rng.choice(_CHATTER, rng.poisson(1.5))]
        return replace(result, title=result.title + site, snippet=" ".join(words))

    return found._replace(results=list(map(with_chatter, found.results)))


@cache
def clean_subjects() -> list[Subject]:
    """The folders held back from tuning that have a name, as scikit-learn's tf-idf sees their first 200 snippets.

    Near copies (a cosine over 0.5) are dropped, and at least 20 snippets must remain. A name is a word that
    60% of them have, and under 10% of the rest of the corpus.
    """
    found = []
    for name in (*ENGLISH, "swisslaw_de"):
        folders = {folder: records[:200] for folder, records in _folders(name, 3).items()}
        drawn = [(record, number) for number, records in enumerate(folders.values()) for record in records]
        whole = Listing.of(drawn)
        points = whole.tf_idf()
        totals = (points > 0).sum(axis=0).A1
        for number, (folder, records) in enumerate(folders.items()):
            if len(records) < 20 or folder in _SEEN or zlib.crc32(folder.encode()) % 2 == 0:
                continue
            own = points[whole.subjects == number]
            is_rare = (totals - (own > 0).sum(axis=0).A1) < 0.1 * (len(drawn) - len(records))
            kept = np.flatnonzero(~(np.tril((own @ own.T).toarray(), -1) > 0.5).any(axis=1))
            shares = (own[kept] > 0).mean(axis=0).A1
            if len(kept) >= 20 and (shares * is_rare).max() >= 0.6:
                found.append(Subject(name, [records[row] for row in kept], int((shares * is_rare).argmax()), shares))
    return found


def five_clean(rng: Rng, names: tuple[str, ...]) -> Listing:
    """20 snippets each of five clean subjects, none of which uses another's name in over 10% of its snippets."""
    pool = [subject for subject in clean_subjects() if subject.corpus in names]
    while True:
        five = [pool[index] for index in rng.choice(len(pool), 5, replace=False)]
        if all(a is b or a.corpus != b.corpus or a.shares[b.name] <= 0.1 for a in five for b in five):
            return Listing.of(_draw(rng, [[subject.records for subject in five]], [20] * 5))


def one_clean(rng: Rng, subject: Subject) -> Listing:
    return Listing.of(_draw(rng, [[subject.records]], [100]))


def has_parts(found: Listing) -> bool:
    """Whether k-means finds 2 to 5 groups with a silhouette of 0.05 or more."""
    points = found.tf_idf()
    return any(silhouette_score(points, k_means(points, count), metric="cosine") >= 0.05 for count in range(2, 6))


def k_means(points: Any, count: int) -> np.ndarray:
    return KMeans(count, n_init=10, random_state=0).fit_predict(points)


def _snippet(text: str, query: str) -> str:
    words = text.split()
    at = next((index for index, word in enumerate(words) if query in word.lower()), 0)
    return " ".join(words[max(0, at - SNIPPET_WORDS // 2) :][:SNIPPET_WORDS])


@cache
def _folders(name: str, depth: int = 2) -> dict[str, list[Record]]:
    found = defaultdict(list)
    for record in corpus(name):
        found["/".join(record["folder"].split("/")[:depth])].append(record)
    return found


@cache
def _mentioning(query: str) -> list[list[Record]]:
    word = re.compile(rf"\b{query}\b")
    subjects = (records for name in ENGLISH for records in _folders(name).values())
    found = ([r for r in records if query in r["content"] and word.search(r["content"])] for records in subjects)
    return [records for records in found if records]


def _uneven_sizes(rng: Rng, total: int, evenness: float) -> list[int]:
    """From 3 to 12 subjects, the largest first."""
    count = int(rng.integers(3, 13))
    return sorted((2 + rng.multinomial(total - 2 * count, rng.dirichlet([evenness] * count))).tolist(), reverse=True)


def _with_strays(rng: Rng, pools: list[list[list[Record]]], sizes: list[int], strays: int) -> Drawn:
    drawn = _draw(rng, pools, sizes + [1] * strays)
    return drawn[:-strays] + [(record, UNJUDGED) for record, _ in drawn[-strays:]]


def _draw(rng: Rng, pools: list[list[list[Record]]], sizes: list[int]) -> Drawn:
    """For each size, that many records of a fresh subject. Each corpus in `pools` is equally likely."""
    drawn, pools = [], [list(pool) for pool in pools]
    for subject, size in enumerate(sizes):
        size = min(size, max(len(records) for pool in pools for records in pool))
        able = [pool for pool in pools if any(len(records) >= size for records in pool)]
        pool = able[rng.integers(len(able))]
        records = pool.pop(rng.choice([index for index, records in enumerate(pool) if len(records) >= size]))
        drawn += [(records[index], subject) for index in rng.choice(len(records), size, replace=False)]
    return drawn
