"""Documents like a given one, and the folder in which those lie."""

import math
from collections import Counter

from clustering.languages import stop_words
from topictree_site.library.models import Document, DocumentQuerySet, Folder, Viewer
from topictree_site.library.search.finding import among, count_matches, fetch, in_order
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
    others = Document.objects.visible_to(user).filter(collection=document.collection_id).exclude(pk=document.pk)
    selects, parameters = [], []
    for term, rarity in _telling_terms(document, others).items():
        scores, values = backend().scores(Clause([[term]]))
        selects.append(f"SELECT id, score * %s AS score FROM ({scores} ORDER BY 1 DESC LIMIT {_COMMON}) s")
        parameters += [rarity, *values]
    if not selects:
        return []
    summed = f"SELECT id, SUM(score) AS score FROM ({' UNION ALL '.join(selects)}) each_term GROUP BY id"
    source, parameters = among(others, summed, parameters)
    order = "ROUND(m.score * 1e6) DESC, d.id"
    return fetch(f"SELECT d.id, m.score {source} ORDER BY {order} LIMIT %s", [*parameters, limit])


def _telling_terms(document: Document, others: DocumentQuerySet) -> dict[str, float]:
    """Its terms of highest tf-idf that the others have too, with their rarity among those alone."""
    language = document.language
    heading = terms(" ".join([document.title, *document.tags]), language)
    counts = Counter(heading * _HEADING_WEIGHT)
    counts.update(terms(document.text.content[:_READ_CHARACTERS], language))
    filler = set(terms(" ".join(stop_words(language or "en")), language))
    tried = [term for term, _ in counts.most_common() if term not in filler][:_TRIED_TERMS]
    # The index alone is ten times quicker to ask, so it first rules out the words that are everywhere.
    common = [term for term, count in _frequencies(tried, None).items() if count == _COMMON]
    shared = _frequencies([term for term in tried if term not in common], others) or _frequencies(common[:3], others)
    rarities = {term: math.log(2 * _COMMON / (count + 1)) for term, count in shared.items()}
    telling = sorted(rarities, key=lambda term: -(1 + math.log(counts[term])) * rarities[term])[:_TELLING_TERMS]
    return {term: rarities[term] for term in telling}


def _frequencies(wanted: list[str], documents: DocumentQuerySet | None) -> dict[str, int]:
    counts = count_matches(documents, [[Clause([[term]])] for term in wanted], _COMMON)
    return {term: count for term, count in zip(wanted, counts, strict=True) if count}
