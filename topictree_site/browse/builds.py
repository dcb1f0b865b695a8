"""The admin's pages for rebuilding: the form, the builds, what each changed, and poor fits."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST

from topictree_site.browse.rebuild_form import ATTRIBUTE_NAMES, RebuildForm, ScheduleForm
from topictree_site.jobs.models import State
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Collection
from topictree_site.trees.drift import document_counts, drift_of, poor_fits
from topictree_site.trees.models import METHOD_NAMES, Build, Schedule
from topictree_site.trees.pruning import KEPT_BUILDS
from topictree_site.trees.reading import TreeView
from topictree_site.trees.report import orphans, what_changed
from topictree_site.workflows import rebuilding

PAGE_ROWS = 50


def collection_or_404(request: Request, collection_id: int) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)


@admin_required
def builds(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    return _builds_page(request, collection, RebuildForm(collection, request.GET.get("method")))


@admin_required
@require_POST
def rebuild(request: Request, collection_id: int) -> HttpResponse:
    """Without any field, the last settings are used."""
    collection = collection_or_404(request, collection_id)
    settings, afresh = None, False
    if "method" in request.POST:
        form = RebuildForm(collection, request.POST["method"], request.POST)
        if not form.is_valid():
            return _builds_page(request, collection, form)
        settings, afresh = form.settings(), form.cleaned_data["afresh"]
    try:
        rebuilding.start_rebuild(collection, settings, afresh=afresh, user=request.user)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("builds", collection.pk)


@admin_required
@require_POST
def schedule(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    form = ScheduleForm(request.POST, instance=_schedule_of(collection))
    if form.is_valid():
        rhythm = form.save().get_rhythm_display()
        log.record(request.user, gettext_noop("Changed the schedule of rebuilds"), collection, rhythm)
        messages.success(request, _("The schedule is saved."))
    else:
        messages.error(request, _("Choose one of the schedules in the list."))
    return redirect("builds", collection.pk)


@admin_required
@require_POST
def make_live(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build.objects.visible_to(request.user), pk=pk)
    if not build.is_live or rebuilding.jobs_of(build.collection).active().exists():  # one of those may replace it
        rebuilding.start_restoring(build, request.user)
    return redirect("builds", build.collection_id)


@admin_required
def changes(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build.objects.visible_to(request.user), pk=pk)
    context: dict[str, object] = {"collection": build.collection, "build": build}
    if report := what_changed(build, request.user):
        rows = report.moved.values_list("document", "document__title", "moved_from", "topic")
        page = Paginator(rows, PAGE_ROWS).get_page(request.GET.get("page"))
        moves = [
            (document, title, report.old_topics.get(before or 0), report.new_topics.get(after))
            for document, title, before, after in page
        ]
        context |= {"report": report, "page": page, "moves": moves}
    if build.is_live:
        context["orphan_count"] = orphans(build.collection, request.user).count()
    return render(request, "trees/changes.html", context)


@admin_required
def poorly_fitting(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build.objects.visible_to(request.user), pk=pk)
    view = TreeView(build, request.user)
    placed = poor_fits(view.placements.filter(build=build)).order_by("-document_id")
    page = Paginator(placed.values_list("document", "document__title"), PAGE_ROWS).get_page(request.GET.get("page"))
    paths = view.paths(document for document, _title in page)
    rows = [(document, title, paths.get(document)) for document, title in page]
    context = {"collection": build.collection, "build": build, "page": page, "rows": rows}
    return render(request, "trees/poor_fits.html", context)


def _builds_page(request: Request, collection: Collection, form: RebuildForm) -> HttpResponse:
    kept = list(collection.builds.ready().select_related("started_by"))
    counts = document_counts(kept)
    jobs = rebuilding.jobs_of(collection)
    last_job = jobs.first()
    live = min((build for build in kept if build.is_live), key=lambda b: b.topological, default=None)
    context = {
        "collection": collection,
        "form": form,
        "methods": METHOD_NAMES,
        "jobs": list(jobs.active().order_by("pk")),
        "ended_job": last_job if last_job and last_job.state in (State.FAILED, State.CANCELLED) else None,
        "stages": [_(stage) for stage in rebuilding.STAGES],
        "rows": [(build, counts[build.pk], _weights(build)) for build in kept],
        "kept_builds": KEPT_BUILDS,
        "live": live,
        "drift": live and drift_of(live),
        "orphan_count": orphans(collection, request.user).count(),
        "schedule_form": ScheduleForm(instance=_schedule_of(collection)),
    }
    return render(request, "trees/builds.html", context)


def _weights(build: Build) -> list[tuple[object, float]]:
    weights = build.settings["weights"].items()
    return [(ATTRIBUTE_NAMES.get(name, name), weight) for name, weight in weights if weight]


def _schedule_of(collection: Collection) -> Schedule:
    return Schedule.objects.filter(collection=collection).first() or Schedule(collection=collection)
