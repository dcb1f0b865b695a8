"""Which topics need new labels when documents come, go or change. Call these while `locked`.

Labelling a topic means reading all its documents. So a large one that has hardly changed keeps its
words, as far as the search index finds them in the documents that remain.
"""

from collections.abc import Iterable, Mapping
from itertools import compress

from django.db.models import F

from topictree_site.library.models import Document
from topictree_site.library.search.finding import count_matches
from topictree_site.library.search.query import Query
from topictree_site.library.search.terms import Clause, index_language, spelled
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
    kept = [facet for facet in slight[:_MOST_CHECKED] if _keep_attested_words(build, facet)]
    _save_with_attested_profiles(kept)
    for facet in kept:
        del totals[facet.topic_id, facet.readership_id]
    mark_stale(build, totals)


def mark_stale(build: Build, places: Mapping[Place, int]) -> None:
    """Asks for new labels in these places, and voids any that are being made."""
    execute_many(_MARK_STALE, [(change, *place) for place, change in sorted(places.items())])
    Build.objects.filter(pk=build.pk).update(revision=F("revision") + 1)


def _keep_attested_words(build: Build, facet: Facet) -> bool:
    """Drops the reasons that none of its documents gives. False if the same goes for a part of a label."""
    members = Document.objects.filter(
        placements__build=build,
        placements__readership=facet.readership_id,
        placements__topic__gte=facet.topic_id,
        placements__topic__lte=facet.topic.last,
    )
    parts = {part for name, further in facet.labels.values() for part in (name, *further) if part}
    texts = parts | {f'"{element}"' for _attribute, element, _share in facet.explanation}
    questions = {text: clauses for text in texts if (clauses := Query(text=text).text_clauses())}
    attested = set(compress(questions, count_matches(members, list(questions.values()), 1)))
    facet.explanation = [reason for reason in facet.explanation if f'"{reason[1]}"' in attested]
    return parts <= attested


def _save_with_attested_profiles(facets: list[Facet]) -> None:
    """Nobody sees a profile, so it is enough that some document of the readership has each term."""
    rows = []
    for readership in {facet.readership_id for facet in facets}:
        own = [facet for facet in facets if facet.readership_id == readership]
        known = _still_used(readership, (key for facet in own for key in facet.profile))
        for facet in own:
            profile = {key: weight for key, weight in facet.profile.items() if key in known}
            rows.append((to_json(facet.explanation), to_json(profile), facet.turnover, facet.pk))
    update_rows(Facet, ["explanation", "profile", "turnover"], rows)


def _still_used(readership: int, profile_keys: Iterable[str]) -> set[str]:
    questions = {}
    for key in profile_keys:
        language, stem = key.rstrip("!").split(" ", 1)
        if phrase := spelled(stem, index_language(language)).split():
            questions[key] = [Clause([phrase])]
    documents = Document.objects.live().filter(readership=readership)
    return set(compress(questions, count_matches(documents, list(questions.values()), 1)))
