"""Which topics need new labels when documents come, go or change. Call these while `locked`.

Labelling a topic means reading all its documents. So a large one that has hardly changed keeps its
words, as far as the search index finds them in the documents that remain.
"""

from collections.abc import Iterable, Mapping

from django.db.models import F

from topictree_site.library.models import Document
from topictree_site.library.search.finding import count_matches
from topictree_site.library.search.query import Query
from topictree_site.library.search.terms import Clause, without_accents
from topictree_site.trees.bulk import execute_many, to_json, update_rows
from topictree_site.trees.facets import Place, summed_upwards
from topictree_site.trees.models import Build, Facet

LARGE_TOPIC = 300
SLIGHT_SHARE = 0.02
_MOST_CHECKED = 40

_MARK_STALE = "UPDATE trees_facet SET stale = TRUE, turnover = turnover + %s WHERE topic_id = %s AND readership_id = %s"


def note_turnover(build: Build, changes: Mapping[Place, int]) -> None:
    """So many documents came, went or changed in each place. The search index must know of it already."""
    if not (totals := summed_upwards(changes)):
        return
    large = Facet.objects.filter(stale=False, count__gte=LARGE_TOPIC).select_related("topic").order_by("-count")
    # Where most change has gathered lie the topics above all others.
    highest = dict(totals.most_common(100 * _MOST_CHECKED))
    slight = []
    for facet in large.filter(topic__in={topic for topic, _readership in highest}):
        if change := highest.get((facet.topic_id, facet.readership_id)):
            facet.turnover += change
            if facet.turnover <= SLIGHT_SHARE * facet.count:
                slight.append(facet)
    kept = [facet for facet in slight[:_MOST_CHECKED] if _is_label_attested(build, facet)]
    _drop_unattested_words(kept)
    for facet in kept:
        del totals[facet.topic_id, facet.readership_id]
    mark_stale(build, totals)


def mark_stale(build: Build, places: Mapping[Place, int]) -> None:
    """Asks for new labels in these places, and voids any that are being made."""
    execute_many(_MARK_STALE, [(change, *place) for place, change in sorted(places.items())])
    Build.objects.filter(pk=build.pk).update(revision=F("revision") + 1)


def _is_label_attested(build: Build, facet: Facet) -> bool:
    members = Document.objects.filter(
        placements__build=build,
        placements__readership=facet.readership_id,
        placements__topic__gte=facet.topic_id,
        placements__topic__lte=facet.topic.last,
    )
    parts = {part for name, terms in facet.labels.values() for part in (name, *terms) if part}
    questions = [Query(text=part).text_clauses() for part in parts]
    return all(questions) and all(count_matches(members, questions, 1))


def _drop_unattested_words(facets: list[Facet]) -> None:
    """Of the explanations, what only the documents that left may have had; of the profiles, what no other has."""
    rows = []
    for readership in {facet.readership_id for facet in facets}:
        own = [facet for facet in facets if facet.readership_id == readership]
        known = _still_used(readership, (key for facet in own for key in facet.profile))
        for facet in own:
            reasons = [reason for reason in facet.explanation if reason[-1] * facet.count > 2 * facet.turnover]
            profile = {key: weight for key, weight in facet.profile.items() if key in known}
            rows.append((to_json(reasons), to_json(profile), facet.turnover, facet.pk))
    update_rows(Facet, ["explanation", "profile", "turnover"], rows)


def _still_used(readership: int, profile_keys: Iterable[str]) -> set[str]:
    keys = list(set(profile_keys))
    stems = [without_accents(key).rstrip("!").split(" ", 1) for key in keys]
    questions = [[Clause([[f"{stem}_{language}"]])] for language, stem in stems]
    counts = count_matches(Document.objects.live().filter(readership=readership), questions, 1)
    return {key for key, count in zip(keys, counts, strict=True) if count}
