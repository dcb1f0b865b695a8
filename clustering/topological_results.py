"""A list of search results as a topological tree."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from threadpoolctl import ThreadpoolController

from clustering.browsing import label_branches
from clustering.chain_labels import label_chains
from clustering.languages import stop_words
from clustering.outline import Branch, pre_order
from clustering.resources import Resource, analyse, in_content_order
from clustering.text import is_unspaced, words
from clustering.topological import Chain, Grower
from clustering.topological_neighbours import MOST_NEAR
from clustering.tree import Topic, Tree
from clustering.vectors import Vectors

#: How much of a page's start is read, besides the passages around the query.
OPENING_CHARACTERS = 2_000
_NEAR_CHARACTERS = 80
_MOST_PASSAGES = 6
_SNIPPET_WEIGHTS = {"title": 0.3, "content": 0.5, "metadata": 0.15}
# With pages, `content` has all the text, and the other attributes are the parts of it that weigh more.
_PAGE_WEIGHTS = {"title": 0.3, "metadata": 0.15, "snippet": 0.12, "near": 0.06, "content": 0.1}
#: The cosine to a topic's centroid from which a result counts as near to it.
_NEAR = 0.21
_TITLE_ENDING = re.compile(r" [-|–—·] [^|–—·-]{2,40}$")
_SAME_SITE = 3
_WEB_CHATTER = ["wikipedia encyclopedia homepage official welcome"]
_ENGLISH = re.compile(" (?:the|and|with|this|that|from|you|are) ")
_THREADS = ThreadpoolController()  # finding the libraries takes longer than a small list


@dataclass(frozen=True, slots=True)
class Result:
    key: str
    title: str
    snippet: str = ""
    #: Keywords or tags, and the page's own description.
    metadata: Sequence[str] = ()
    #: The page's text, once it is known.
    text: str = ""


@dataclass(frozen=True)
class Organised:
    #: Each topic's results are in the order in which they were given.
    tree: Tree
    #: By key: the indexes of the other topics that a result is near to, the nearest first.
    near: dict[str, list[int]]


def organise(
    results: Sequence[Result], query: str = "", *, banned_words: Sequence[str] = (), even: bool = False, seed: int = 0
) -> Organised:
    """The query's words neither group results nor appear in a label. The results' order changes no topic.

    The top level has the senses of a web query, however uneven. With `even`, for the hits in one collection,
    it has parts of similar size.
    """
    ranks = {result.key: rank for rank, result in enumerate(results)}
    if len(ranks) < len(results):
        raise ValueError("Two results have the same key.")
    if not results:
        return Organised(Tree(), {})
    with_pages, pattern = any(result.text for result in results), _query_pattern(query)
    if not even:
        results = _without_site_names(results)
    resources = in_content_order([_resource(result, pattern, with_pages) for result in results])
    with _THREADS.limit(limits=1):
        vectors = Vectors(resources, _PAGE_WEIGHTS if with_pages else _SNIPPET_WEIGHTS)
        asked = vectors.forms_of(vectors.vocabulary.terms_of([query]))
        if not even:
            asked |= vectors.vocabulary.terms_of(_WEB_CHATTER)
        grower = Grower(vectors, np.ones(len(results), int), seed, asked, of_snippets=not with_pages, even=even)
        branches = [Branch(rows=np.arange(len(results)))]
        chains = list(grower.grow(branches))
        banned = asked.union(vectors.vocabulary.terms_of(banned_words))
        if with_pages:
            label_branches(vectors, branches, banned, seed)
        else:
            label_chains(vectors, branches, chains, banned)
        near = _near_branches(chains[0], branches) if chains else {}

    place = {-1: -1} | {index: number for number, index in enumerate(pre_order(branches))}
    topics = []
    for branch in map(branches.__getitem__, pre_order(branches)):
        keys = sorted((resources[row].key for row in branch.rows.tolist()), key=ranks.__getitem__)
        topics.append(Topic(place[branch.parent], [[key] for key in keys], branch.labels, closeness=branch.closeness))
    return Organised(Tree(topics), {resources[row].key: [place[i] for i in found] for row, found in near.items()})


def _without_site_names(results: Sequence[Result]) -> list[Result]:
    """A title's ending that several results have names their site, which may write about anything."""
    endings = [match[0] if (match := _TITLE_ENDING.search(result.title)) else "" for result in results]
    sites = {ending for ending, count in Counter(endings).items() if ending and count >= _SAME_SITE}
    return [
        replace(result, title=result.title.removesuffix(ending)) if ending in sites else result
        for result, ending in zip(results, endings, strict=True)
    ]


def _resource(result: Result, query: re.Pattern[str] | None, with_pages: bool) -> Resource:
    attributes = {"title": result.title, "content": result.snippet}
    if any(result.metadata):
        attributes["metadata"] = "\n".join(result.metadata)
    if with_pages:
        near = "\n".join(islice(_passages(result.text, query), _MOST_PASSAGES)) if query else ""
        opening = _whole_words(result.text, 0, OPENING_CHARACTERS)
        attributes |= {"snippet": result.snippet, "near": near, "content": f"{result.snippet}\n{opening}\n{near}"}
    # Detecting the language takes longer than reading a snippet, and these words settle it.
    return analyse(result.key, attributes, language="en" if _ENGLISH.search(result.snippet) else None)


def _query_pattern(query: str) -> re.Pattern[str] | None:
    """Matches where a word begins like one of the query's."""
    asked = [word for word in words(query) if word.lower() not in stop_words("en")]
    parts = [re.escape(word) if is_unspaced(word) else rf"\b{re.escape(word)}" for word in asked]
    return re.compile("|".join(parts), re.IGNORECASE) if parts else None


def _passages(text: str, query: re.Pattern[str]) -> Iterable[str]:
    end = 0
    while match := query.search(text, end):
        start, end = max(end, match.start() - _NEAR_CHARACTERS), match.end() + _NEAR_CHARACTERS
        yield _whole_words(text, start, end)


def _whole_words(text: str, start: int, end: int) -> str:
    if start:
        start = text.find(" ", start - 1, start + 20) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - 20, end + 1)) > 0:
        end = space
    return text[start:end]


def _near_branches(top: Chain, branches: Sequence[Branch]) -> dict[int, list[int]]:
    """By row: the leaves, other than its own, whose centroids it resembles."""
    rows, parents = np.arange(sum(len(branch.rows) for branch in branches)), {branch.parent for branch in branches}
    leaf_of = np.full(len(rows), -1)
    for index, branch in enumerate(branches):
        leaf_of[branch.rows] = -1 if index in parents else index
    fits = top.features.nearness(rows, leaf_of[top.sample], len(branches))
    fits[rows, np.maximum(leaf_of, 0)] = 0
    nearest = np.argsort(-fits, axis=1, kind="stable")[:, :MOST_NEAR]
    near: dict[int, list[int]] = {}
    for row, place in np.argwhere(fits[rows[:, None], nearest] >= _NEAR).tolist():
        near.setdefault(row, []).append(int(nearest[row, place]))
    return near
