"""The admin's pages for a study: making it, running it, and its results."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from topictree_site.browse.forest import open_collection
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Readership, User
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.forms import StudyForm
from topictree_site.studies.models import Stage, Study
from topictree_site.studies.pictures.figures import download_figure, download_table
from topictree_site.studies.testing import designing
from topictree_site.studies.testing.exports import FIGURES, TABLES
from topictree_site.studies.testing.paths import task_paths
from topictree_site.studies.testing.results import Results
from topictree_site.studies.testing.verdicts import FEWEST_PEOPLE

CHANGES: dict[str, Callable[[User, Study], None]] = {
    "open": designing.open_study,
    "close": designing.close_study,
    "renew": designing.renew_invitation,
}


@admin_required
def studies(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    listed = (
        collection.studies.visible_to(request.user)
        .order_by("-pk")
        .annotate(
            joined=Count("participants"), finished=Count("participants", filter=Q(participants__has_finished=True))
        )
    )
    return render(request, "studies/studies.html", {"collection": collection, "studies": listed})


@admin_required
def new_study(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    choices = tree_choices(collection)
    if len(choices) < 2:
        return render(request, "studies/nothing_to_compare.html", {"collection": collection})
    form = StudyForm(choices, request.POST or None, instance=Study(collection=collection))
    if form.is_valid():
        try:
            chosen = form.cleaned_data
            return redirect(designing.create_study(request.user, form.instance, chosen["trees"], chosen["tasks"]))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return render(request, "studies/new_study.html", {"collection": collection, "form": form})


@admin_required
def study_page(request: Request, pk: int) -> HttpResponse:
    study = _study(request, pk)
    if study.stage == Stage.FREEZING:
        job = designing.jobs_of(study).first()
        return render(request, "studies/freezing.html", {"collection": study.collection, "study": study, "job": job})
    results = Results(study, request.user)
    context = {"collection": study.collection, "study": study, "results": results}
    if study.stage == Stage.DRAFT:
        restricted = Readership.objects.filter(collection=study.collection, clause_count__gt=0)
        return render(
            request, "studies/draft.html", context | {"restricted": set(restricted.values_list("pk", flat=True))}
        )
    context |= {
        "invitation": request.build_absolute_uri(settings.SITE_URL + study.invitation_url),
        "is_shared": study.collection.reader_groups.exists(),
        "trees": list(zip(results.names, results.colours, results.summaries, strict=True)),
        "figures": [figure for draw in FIGURES.values() if (figure := draw(results)).rows],
        "fewest_people": FEWEST_PEOPLE,
    }
    return render(request, "studies/study.html", context)


@admin_required
def task_page(request: Request, pk: int, number: int) -> HttpResponse:
    study = _prepared_study(request, pk)
    results = Results(study, request.user)
    if not 1 <= number <= len(results.tasks):
        raise Http404
    task = results.tasks[number - 1]
    context = {"collection": study.collection, "study": study, "results": results, "task": task}
    return render(request, "studies/task_results.html", context | {"trees": task_paths(results, task)})


@admin_required
def download(request: Request, pk: int, name: str, extension: str) -> HttpResponseBase:
    results = Results(_prepared_study(request, pk), request.user)
    if name in FIGURES:
        return download_figure(FIGURES[name](results), extension)
    if name not in TABLES or extension != "csv":
        raise Http404
    return download_table(name, *TABLES[name](results))


@admin_required
@require_POST
def pick(request: Request, pk: int) -> HttpResponse:
    """Saves the ticks of a draft, and then opens it or draws more, as the button says."""
    study, then = _study(request, pk), request.POST.get("then")
    ticked = set(request.POST.getlist("targets"))
    picked = {target for target in study.targets.values_list("pk", flat=True) if str(target) in ticked}
    try:
        designing.pick_targets(request.user, study, picked, draw_more=then == "draw")
        if then == "open":
            designing.open_study(request.user, study)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(study.get_absolute_url() + ("#last-target" if then == "draw" else ""))


@admin_required
@require_POST
def change(request: Request, pk: int, action: str) -> HttpResponse:
    study = _study(request, pk)
    if action not in CHANGES:
        raise Http404
    try:
        CHANGES[action](request.user, study)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(study)


@admin_required
@require_POST
def remove_participant(request: Request, pk: int, pseudonym: str) -> HttpResponse:
    study = _study(request, pk)
    designing.remove_participant(request.user, get_object_or_404(study.participants, pseudonym=pseudonym))
    messages.success(request, _("%(name)s and their results are removed.") % {"name": pseudonym})
    return redirect(study)


@admin_required
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    study = _study(request, pk)
    designing.delete_study(request.user, study)
    messages.success(request, _("The study is deleted."))
    return redirect("studies", study.collection_id)


def _prepared_study(request: Request, pk: int) -> Study:
    if (study := _study(request, pk)).stage == Stage.FREEZING:
        raise Http404
    return study


def _study(request: Request, pk: int) -> Study:
    return get_object_or_404(Study.objects.visible_to(request.user).select_related("collection"), pk=pk)
