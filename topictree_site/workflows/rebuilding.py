"""Rebuilding a collection's tree, and going back to an earlier one."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count, Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from clustering.builder import build_tree
from clustering.resources import Resource
from clustering.settings import PUBLISHED_LIMIT, Corrections, TreeSettings
from topictree_site.jobs.models import Job, JobQuerySet, State
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import cancel, enqueue, run_now
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import Collection, Document, User
from topictree_site.trees.filing import file_documents
from topictree_site.trees.labelling import refresh_labels
from topictree_site.trees.loading import attribute_names, load_corpora, load_trees, resources_by_id
from topictree_site.trees.meanings import MEANING, Embedder, with_default_weight
from topictree_site.trees.models import METHOD_NAMES, Build
from topictree_site.trees.pruning import discard_unfinished, prune_builds
from topictree_site.trees.publishing import begun_build, finish_build, make_live
from topictree_site.trees.writing import BuildWriter
from topictree_site.workflows.tree_upkeep import start_upkeep

READING = gettext_noop("Reading documents")
SAVING = gettext_noop("Saving the tree")
CATCHING_UP = gettext_noop("Catching up")
_BUILDER_STAGES = {
    "vectors": gettext_noop("Weighing words"),
    "dossiers": gettext_noop("Finding dossiers"),
    "topics": gettext_noop("Forming topics"),
    "explanations": gettext_noop("Explaining them"),
}
STAGES = (READING, *_BUILDER_STAGES.values(), SAVING)

# Where the builder's part of the progress bar begins and ends, and where saving ends.
_READ, _BUILT, _SAVED = 0.08, 0.88, 0.97
# Attributes that came after the last build are looked for in so many of the newest documents.
_NEWEST = 200


def last_settings(collection: Collection, method: str | None = None) -> TreeSettings:
    """Those of the live build. If it is of another method, the last of this one's, or its preset."""
    builds = collection.builds.ready().order_by("-is_live", "-pk")
    matching = builds.filter(settings__method=method) if method else builds.filter(topological=False)
    build = matching.first()
    return with_default_weight(build.tree_settings if build else TreeSettings.preset(method or "browsing"))


def known_attributes(collection: Collection) -> list[str]:
    """Those that a build can weigh."""
    newest = collection.documents.order_by("-pk").values_list("pk", flat=True)[:_NEWEST]
    names = {*TreeSettings().weights, *attribute_names(resources_by_id(newest).values())} - {MEANING}
    if build := Build.objects.ready().filter(collection=collection).first():
        names.update(build.attributes)
    return sorted(names)


def check_weights(collection: Collection, weights: Mapping[str, float]) -> None:
    """A misspelt attribute would weigh nothing, without a word."""
    known = known_attributes(collection)
    for name in weights:
        if name not in (*known, MEANING) and not collection.documents.filter(text__attributes__has_key=name).exists():
            message = _("No document has an attribute “%(name)s”. These are known: %(known)s.")
            raise Refused(message % {"name": name, "known": ", ".join(known)})
    if not any(weight for name, weight in weights.items() if name != MEANING):
        raise Refused(_("At least one attribute of the documents needs a weight above 0."))


def start_rebuild(
    collection: Collection,
    settings: TreeSettings | None = None,
    *,
    afresh: bool = False,
    user: User | None = None,
) -> Job:
    """Queues a rebuild, with the last settings unless others are given."""
    return _submit(enqueue, collection, settings, afresh, user)


def rebuild_now(collection: Collection, settings: TreeSettings | None = None, *, afresh: bool = False) -> Build:
    """Rebuilds in this process, once any other rebuild of the collection has ended."""
    settings = settings or last_settings(collection)
    job = _submit(run_now, collection, settings, afresh, None)
    # One that an import or a schedule had queued, with no worker to run it, would now only undo this.
    for waiting in jobs_of(collection).filter(pk__lt=job.pk, state=State.QUEUED, user_id=None, in_foreground=False):
        if waiting.arguments.get("settings", {}).get("method") == settings.method:
            cancel(waiting)
    return Build.objects.get(pk=(job.result or {})["build"])


def start_restoring(build: Build, user: User | None = None) -> Job:
    """Queues making an earlier build live again."""
    log.record(user, gettext_noop("Made an earlier build live"), build.collection, str(build))
    return enqueue(
        restore,
        {"build_id": build.pk},
        title=_("Making build %(number)d live") % {"number": build.number},
        lock=lock_of(build.collection_id),
        collection_id=build.collection_id,
        user_id=user.pk if user else None,
    )


def lock_of(collection_id: int) -> str:
    return f"rebuild:{collection_id}"


def jobs_of(collection: Collection) -> JobQuerySet:
    return Job.objects.filter(collection_id=collection.pk, lock=lock_of(collection.pk))


def rebuild(
    progress: Progress,
    collection_id: int,
    settings: dict[str, Any] | None = None,
    afresh: bool = False,
    user_id: int | None = None,
) -> dict[str, int]:
    """The job. Run it under `lock_of(collection_id)`."""
    if not Collection.objects.filter(pk=collection_id, deleted=False).exists():
        raise JobFailed(_("The collection was deleted."))
    chosen = with_default_weight(TreeSettings.from_dict(settings or {}))
    discard_unfinished(collection_id)
    try:
        check_size(collection_id, chosen)
        with begun_build(collection_id, chosen, afresh=afresh, user_id=user_id) as build:
            with _without_cycle_collection():
                _build_and_write(build, progress)
            catching_up = progress.part(_SAVED, 1)
            finish_build(build, lambda fraction: catching_up(_(SAVING), fraction))
    except Refused as refusal:
        raise JobFailed(str(refusal)) from refusal
    finally:
        prune_builds(collection_id)
    return _caught_up(build)


def restore(progress: Progress, build_id: int) -> dict[str, int]:
    build = Build.objects.ready().filter(pk=build_id).first()
    try:
        if not build:
            raise Refused(_("This build is no longer kept."))
        make_live(build, lambda fraction: progress(_(CATCHING_UP), fraction))
    except Refused as refusal:
        raise JobFailed(str(refusal)) from refusal
    return _caught_up(build)


def check_size(collection_id: int, settings: TreeSettings) -> None:
    if settings.method != "published":
        return
    sizes = Document.objects.live().filter(collection=collection_id).values("readership")
    largest = sizes.annotate(size=Count("*")).aggregate(largest=Max("size"))["largest"]
    if (largest or 0) > PUBLISHED_LIMIT:
        message = _(
            "The published method compares every pair, so it takes at most %(limit)s documents; "
            "there are %(count)s. Use the default preset, “Browsing”."
        )
        raise Refused(message % {"limit": intcomma(PUBLISHED_LIMIT), "count": intcomma(largest)})


def _caught_up(build: Build) -> dict[str, int]:
    """Takes in what changed in the moment before a build went live, and gives the job's result."""
    file_documents(build)
    if not refresh_labels(build):
        start_upkeep(build.collection_id)
    return {"build": build.pk}


def _submit(
    submit: Callable[..., Job],
    collection: Collection,
    settings: TreeSettings | None,
    afresh: bool,
    user: User | None,
) -> Job:
    settings = settings or last_settings(collection)
    check_size(collection.pk, settings)
    user_id = user.pk if user else None
    log.record(user, gettext_noop("Asked for a rebuild"), collection, METHOD_NAMES[settings.method])
    return submit(
        rebuild,
        {"collection_id": collection.pk, "settings": settings.to_dict(), "afresh": afresh, "user_id": user_id},
        title=_("Rebuilding %(collection)s") % {"collection": collection},
        lock=lock_of(collection.pk),
        collection_id=collection.pk,
        user_id=user_id,
    )


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A build makes millions of objects and no cycles, which Python would look for among them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _build_and_write(build: Build, progress: Progress) -> None:
    """Each readership's subtree is made from its own documents and its own previous tree."""
    progress(_(READING), 0)
    corpora = load_corpora(Document.objects.filter(collection=build.collection_id))
    if corpora:
        _check_something_weighs(build.tree_settings, (r for corpus in corpora.values() for r in corpus.resources))
    progress(_(READING), _READ / 2)
    previous = load_trees(build.previous) if build.previous else {}
    # A tree that was made under other settings would hold back the new ones.
    is_calm = not build.afresh and bool(build.previous and build.previous.settings == build.settings)
    attributes = attribute_names(r for corpus in corpora.values() for r in corpus.resources)
    Build.objects.filter(pk=build.pk).update(afresh=not is_calm, attributes=attributes)
    total = sum(len(corpus.resources) for corpus in corpora.values())

    if build.tree_settings.weights.get(MEANING):
        embedder, done = Embedder(build.collection_id), 0
        for corpus in corpora.values():
            before, done = done, done + len(corpus.resources)
            embedding = progress.part(_READ / 2 * (1 + before / total), _READ / 2 * (1 + done / total))
            corpus.resources = embedder.embedded(corpus.resources, partial(_report_embedding, embedding))

    trees, done = {}, 0
    for readership, corpus in corpora.items():
        start = _READ + (_BUILT - _READ) * done / total
        done += len(corpus.resources)
        part = progress.part(start, _READ + (_BUILT - _READ) * done / total)
        trees[readership] = build_tree(
            corpus.resources,
            build.tree_settings,
            previous=previous[readership].tree if is_calm and readership in previous else None,
            corrections=Corrections(joined=corpus.joined, banned_words=build.banned_words),
            progress=partial(_report_stage, part),
        )
        corpus.resources = []

    writer, step = BuildWriter(build), (_SAVED - _BUILT) / max(len(trees), 1)
    for index, (readership, tree) in enumerate(trees.items()):
        saving = partial(progress.part(_BUILT + index * step, _BUILT + (index + 1) * step), _(SAVING))
        saving(0)
        writer.write(readership, tree, previous.get(readership), corpora[readership].made_dossiers, saving)


def _check_something_weighs(settings: TreeSettings, resources: Iterable[Resource]) -> None:
    """Otherwise a tree without topics would replace the live one."""
    weighed = [name for name, weight in settings.weights.items() if weight]
    unweighed: set[str] = set()
    for resource in resources:
        filled = {name for name, value in (*resource.texts.items(), *resource.names.items()) if value}
        if not filled.isdisjoint(weighed):
            return
        unweighed |= filled
    if unweighed:
        message = _("No document has any of the attributes with a weight: %(weighed)s. They have: %(others)s.")
        raise Refused(message % {"weighed": ", ".join(weighed), "others": ", ".join(sorted(unweighed))})


def _report_embedding(progress: Callable[[str, float, str], None], fraction: float) -> None:
    progress(_(READING), fraction, _("for their meaning: %(percent)d%%") % {"percent": fraction * 100})


def _report_stage(progress: Callable[[str, float], None], stage: str, fraction: float) -> None:
    progress(_(_BUILDER_STAGES.get(stage, stage)), fraction)
