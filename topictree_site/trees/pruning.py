"""Deleting builds."""

from django.db import models

from topictree_site.library.models import Collection
from topictree_site.trees.bulk import ROWS_A_TRANSACTION, locked
from topictree_site.trees.models import Build, BuildState, Facet, Placement, Topic

# Of each kind, standard and topological, beside the live one.
KEPT_BUILDS = 5


def prune_builds(collection_id: int) -> None:
    builds = Build.objects.filter(collection=collection_id)
    with locked(collection_id):
        spare = builds.ready().filter(is_live=False)
        for topological in (False, True):
            oldest = spare.filter(topological=topological).values_list("pk", flat=True)[KEPT_BUILDS:]
            builds.filter(pk__in=list(oldest)).update(state=BuildState.DISCARDED)
    for build in builds.filter(state=BuildState.DISCARDED):
        _delete(build)


def discard_unfinished(collection_id: int) -> None:
    """Gives up what a cancelled or killed rebuild has written. No other may be running."""
    unfinished = Build.objects.filter(collection=collection_id).exclude(state=BuildState.READY)
    unfinished.update(state=BuildState.DISCARDED)


def delete_builds(collection: Collection) -> None:
    """Call it before deleting a collection."""
    collection.builds.update(state=BuildState.DISCARDED, is_live=False)
    prune_builds(collection.pk)


def _delete(build: Build) -> None:
    """A part at a time, so that others can write in between."""
    tables: list[tuple[type[models.Model], models.QuerySet, int]] = [
        (Facet, Facet.objects.of(build), ROWS_A_TRANSACTION // 10),
        (Placement, build.placements.all(), ROWS_A_TRANSACTION),
        (Topic, build.topics.all(), ROWS_A_TRANSACTION),
    ]
    for model, rows, size in tables:
        while model._base_manager.filter(pk__in=rows.values("pk")[:size]).delete()[0]:
            pass
    build.delete()
