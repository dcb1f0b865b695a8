"""Documents like a given one, and the folder in which those lie."""

import math
from collections import Counter

from clustering.languages import stop_words
from topictree_site.library.models import Document, Folder, Viewer
from topictree_site.library.search.finding import fetch, in_order, matching
from topictree_site.library.search.index import backend
from topictree_site.library.search.terms import Clause, terms

_READ_CHARACTERS = 20_000
_TRIED_TERMS = 80
_TELLING_TERMS = 20
_COMMON = 1500  # a term in so many documents says little, and costs much to look up
_HEADING_WEIGHT = 3
_NEIGHBOURS = 10


def similar_documents(document: Document, user: Viewer, limit: int = 8) -> list[Document]:
    """Those that share most of its telling words, among what `user` may read."""
    return in_order([pk for pk, _ in _neighbours(document, user, limit)])


def suggest_folder(document: Document, user: Viewer) -> Folder | None:
    """Where its neighbours lie. It need not be saved, but has its collection and its `text`."""
    neighbours = _neighbours(document, user, _NEIGHBOURS)
    filed = Document.objects.filter(pk__in=dict(neighbours), folder__parent__isnull=False)
    folders = dict(filed.values_list("pk", "folder"))
    votes: dict[int, float] = {}
    for rank, (pk, score) in enumerate(neighbours, 1):
        if pk in folders:
            votes[folders[pk]] = votes.get(folders[pk], 0) + score / math.sqrt(rank)
    if not votes:
        return None
    return Folder.objects.visible_to(user).filter(pk=max(votes, key=votes.__getitem__)).first()


def _neighbours(document: Document, user: Viewer, limit: int) -> list[tuple[int, float]]:
    telling = _telling_terms(document)
    if not telling:
        return []
    others = Document.objects.visible_to(user).filter(collection=document.collection_id)
    clause = Clause([[term] for term in telling])
    source, parameters = matching(others.exclude(pk=document.pk), [clause], scored=True)
    return fetch(f"SELECT d.id, m.score {source} ORDER BY 2 DESC, 1 LIMIT %s", [*parameters, limit])


def _telling_terms(document: Document) -> list[str]:
    """Its terms of highest tf-idf, of those that another document has too."""
    language = document.language
    heading = terms(" ".join([document.title, *document.tags]), language)
    counts = Counter(heading * _HEADING_WEIGHT)
    counts.update(terms(document.text.content[:_READ_CHARACTERS], language))
    filler = set(terms(" ".join(stop_words(language or "en")), language))
    tried = [term for term, _ in counts.most_common() if term not in filler][:_TRIED_TERMS]
    if not tried:
        return []
    lookups = [backend().matches([Clause([[term]])]) for term in tried]
    columns = [f"(SELECT COUNT(*) FROM ({sql} LIMIT {_COMMON}) m)" for sql, _ in lookups]
    parameters = [value for _, values in lookups for value in values]
    frequencies = dict(zip(tried, fetch(f"SELECT {', '.join(columns)}", parameters)[0], strict=True))
    own = 1 if document.pk else 0
    shared = [term for term in tried if frequencies[term] > own]
    rare = [term for term in shared if frequencies[term] < _COMMON] or shared[:3]

    def weight(term: str) -> float:
        return (1 + math.log(counts[term])) * math.log(2 * _COMMON / frequencies[term])

    return sorted(rare, key=weight, reverse=True)[:_TELLING_TERMS]
