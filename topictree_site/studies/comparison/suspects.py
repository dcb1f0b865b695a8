"""A second look at documents that seem misfiled: it may be the builder that has put them in the wrong place."""

from collections.abc import Sequence
from typing import NamedTuple

from clustering.resources import Resource
from clustering.text import stems
from clustering.tree import Reason
from topictree_site.studies.comparison.overlap import Overlap
from topictree_site.trees.loading import resources_by_id
from topictree_site.trees.models import Facet

MOST_CHECKED = 300
TYPICAL_SHARE = 0.6


class Stray(NamedTuple):
    """The documents of one folder and one topic, and the folder in which the rest of that topic lies."""

    folder: int
    topic: int
    home: int
    certainty: float


class Suspect(NamedTuple):
    stray: Stray
    document: int
    title: str
    words: list[str]  # those of its topic's explanation that it has
    weight: float


def confirmed(strays: Sequence[Stray], overlap: Overlap) -> list[Suspect]:
    """Of the first strays' documents, those that have most of what holds their topic together."""
    cells = {(overlap.left.nodes[s.folder].id, overlap.right.nodes[s.topic].id): s for s in strays[:MOST_CHECKED]}
    topics = {topic for _folder, topic in cells}
    nearby = overlap.documents.filter(left__in={folder for folder, _topic in cells}, right__in=topics)
    documents = [row for row in nearby.values_list("left", "right", "readership", "pk", "title") if row[:2] in cells]
    resources = resources_by_id(row[3] for row in documents)
    facets = Facet.objects.visible_to(overlap.user).filter(topic__in=topics)
    explanations = {(topic, of): why for topic, of, why in facets.values_list("topic", "readership", "explanation")}
    suspects = []
    for folder, topic, readership, pk, title in documents:
        reasons = [Reason(*reason) for reason in explanations.get((topic, readership), ())]
        shared = _shared(resources[pk], reasons) if pk in resources else []
        typical = sum(reason.share for reason in shared) / (sum(reason.share for reason in reasons) or 1)
        if typical >= TYPICAL_SHARE:
            stray = cells[folder, topic]
            words = dict.fromkeys(r.element for r in sorted(shared, key=lambda r: r.attribute != "content"))
            suspects.append(Suspect(stray, pk, title, list(words), stray.certainty * typical))
    return sorted(suspects, key=lambda suspect: (-suspect.weight, suspect.document))


def _shared(resource: Resource, reasons: list[Reason]) -> list[Reason]:
    texts = " ".join([*resource.texts.values(), *map(" ".join, resource.names.values())])
    own = set(stems(" ".join(set(texts.split())), resource.language))
    return [reason for reason in reasons if own.issuperset(stems(reason.element, resource.language))]
