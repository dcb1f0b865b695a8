"""A build's life: begun, written, caught up with its documents, live."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from clustering.settings import TreeSettings
from topictree_site.library.errors import Refused
from topictree_site.trees.bulk import locked
from topictree_site.trees.filing import file_documents
from topictree_site.trees.labelling import refresh_labels
from topictree_site.trees.models import Build, BuildState
from topictree_site.trees.overlay import apply_corrections, banned_words
from topictree_site.trees.upkeep import follow, out_of_step


def begin_build(
    collection_id: int, settings: TreeSettings, *, afresh: bool = False, user_id: int | None = None
) -> Build:
    """Call it before reading the documents, so that it hears of edits to them."""
    topological = settings.method == "topological"
    with locked(collection_id):
        builds = Build.objects.filter(collection=collection_id)
        return Build.objects.create(
            collection_id=collection_id,
            number=(builds.ready().aggregate(last=Max("number"))["last"] or 0) + 1,
            topological=topological,
            settings=settings.to_dict(),
            banned_words=banned_words(collection_id),
            afresh=afresh,
            previous=builds.live(collection_id, topological=topological),
            started_by_id=user_id,
        )


@contextmanager
def begun_build(collection_id: int, settings: TreeSettings, *, afresh: bool, user_id: int | None) -> Iterator[Build]:
    """Gives this build up unless the block makes it live. Another worker may have begun one since."""
    build = begin_build(collection_id, settings, afresh=afresh, user_id=user_id)
    try:
        yield build
    finally:
        Build.objects.filter(pk=build.pk).exclude(state=BuildState.READY).update(state=BuildState.DISCARDED)


def finish_build(build: Build, progress: Callable[[float], None] = lambda _fraction: None) -> None:
    """Makes a build live whose rows are all written."""
    with locked(build.collection_id):
        # From here on it follows every change, so looking for earlier ones needs no lock.
        begun = Build.objects.filter(pk=build.pk, state=BuildState.BUILDING)
        if not begun.update(state=BuildState.WRITTEN, last_dossier=build.last_dossier):
            raise Refused(_("This build was given up."))
        follow(build, [], set(build.late_edits.values_list("document_id", flat=True)))
        build.late_edits.all().delete()
    make_live(build, progress)


def make_live(build: Build, progress: Callable[[float], None] = lambda _fraction: None) -> None:
    """Brings a build up to date, then puts it in the live one's place in one short transaction."""
    build.retired_at = None
    if changed := out_of_step(build):
        with locked(build.collection_id):
            follow(build, changed)
    file_documents(build, progress=progress)
    with locked(build.collection_id):
        apply_corrections(build)
    refresh_labels(build, lambda: progress(1))
    progress(1)
    with locked(build.collection_id):
        builds = Build.objects.filter(collection=build.collection_id, topological=build.topological)
        own = builds.whole().filter(pk=build.pk)
        if not own.exists():
            raise Refused(_("This build is no longer kept."))
        builds.filter(is_live=True).update(is_live=False, retired_at=timezone.now())
        own.filter(state=BuildState.WRITTEN).update(duration=timezone.now() - build.started_at)
        own.update(is_live=True, retired_at=None, state=BuildState.READY)
        apply_corrections(build)
    build.refresh_from_db()
