"""Drawing the documents that participants look for, and the keywords on their cards."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.lookups import Exact

from clustering.arrays import document_frequencies, largest
from clustering.text import word_of
from clustering.vocabulary import Vocabulary
from topictree_site.library.models import Document, DocumentQuerySet, FolderCount, Readership
from topictree_site.studies.models import Study, Target
from topictree_site.trees.loading import resources_by_id

KEYWORDS = 5
BACKGROUND_DOCUMENTS = 400  # against which a word counts as telling
_DRAWN_FROM = 10_000


def draw_targets(study: Study, count: int, *, picked: int = 0) -> list[Target]:
    """Up to `count` more, of which the first `picked` are picked. Restricted documents come last."""
    documents = Document.objects.live().filter(collection=study.collection_id)
    documents = documents.exclude(pk__in=study.targets.exclude(document=None).values("document"))
    for tree in study.trees.all():
        documents = documents.filter(Exists(tree.documents.filter(document=OuterRef("pk"))))
    readerships = study.collection.readerships
    drawn = _mixed_sample(_thinned(documents, readerships.filter(clause_count=0)), count)
    if len(drawn) < count:
        drawn += _mixed_sample(_thinned(documents, readerships.filter(clause_count__gt=0)), count - len(drawn))
    targets = [Target(study=study, document_id=pk, is_picked=place < picked) for place, pk in enumerate(drawn)]
    write_keywords(Target.objects.bulk_create(targets))
    return targets


def write_keywords(targets: Sequence[Target]) -> None:
    """The content's words of highest tf-idf that the card lacks otherwise, as that document spells them."""
    if not targets:
        return
    ids = [target.document_id or 0 for target in targets]
    peers = _thinned(Document.objects.live(), Readership.objects.filter(documents__in=ids))
    resources = resources_by_id({*ids, *peers.order_by("?").values_list("pk", flat=True)[:BACKGROUND_DOCUMENTS]})
    rows = {pk: row for row, pk in enumerate(resources)}
    vocabulary = Vocabulary(list(resources.values()))
    counts = {attribute: vocabulary.counts(attribute) for attribute in vocabulary.streams}
    content = counts.pop("content", None)
    for target in targets:
        target.keywords = []
        if content is None or (row := rows.get(target.document_id or 0)) is None:
            continue
        uses, frequencies = content[[row]].toarray()[0], document_frequencies(content).clip(1)
        weights = uses * np.log((len(rows) + 1) / frequencies)
        weights[(uses == 1) & (frequencies == 1)] /= 10  # as likely a slip or a code as a keyword
        for elsewhere in counts.values():
            weights[elsewhere[[row]].indices] = 0
        stream = vocabulary.streams["content"]
        tokens = stream.tokens[stream.starts[row] : stream.starts[row + 1]]
        for term in largest(weights, KEYWORDS):
            usual = np.bincount(tokens[vocabulary.term_of[tokens] == term]).argmax()
            target.keywords.append(word_of(vocabulary.tokens[usual]))
    Target.objects.bulk_update(targets, ["keywords"])


def _thinned(documents: DocumentQuerySet, readerships: QuerySet[Readership]) -> DocumentQuerySet:
    """Those of these readerships; of very many, an even sample."""
    ids = set(readerships.values_list("pk", flat=True))
    sizes = FolderCount.objects.filter(folder__parent=None, readership__in=ids).values_list("total", flat=True)
    every = max(sum(sizes) // _DRAWN_FROM, 1)
    has_turn = Exact(F("pk") % every, random.randrange(every))
    return documents.filter(pk__in=Document.objects.filter(has_turn, readership__in=ids))


def _mixed_sample(documents: DocumentQuerySet, count: int) -> list[int]:
    """The types take turns, so that a few pictures among many reports are still drawn."""
    by_type = defaultdict(list)
    for pk, type_ in documents.order_by("?").values_list("pk", "type"):
        by_type[type_].append(pk)
    samples = random.sample(list(by_type.values()), min(count, len(by_type)))
    return [pk for pk in chain.from_iterable(zip_longest(*samples)) if pk][:count]
