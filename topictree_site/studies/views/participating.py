"""The participant's page. Its one address always shows where they are, and no page names a tree."""

import math
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from topictree_site.browse.rows import render_tree
from topictree_site.library.guards import Request
from topictree_site.library.models import Document
from topictree_site.studies.forms import CommentForm
from topictree_site.studies.models import Attempt, Outcome, Stage, Study
from topictree_site.studies.testing import taking_part
from topictree_site.studies.testing.labelling import start_labelling
from topictree_site.studies.testing.reading import FrozenView
from topictree_site.studies.testing.steps import Walk
from topictree_site.studies.testing.taking_part import Session, resume


@never_cache
def take_part(request: Request, token: str) -> HttpResponse:
    """POST joins the study."""
    study = _invited(request, token)
    if study.stage != Stage.OPEN:
        return render(request, "studies/taking_part/closed.html")
    if request.method == "POST":
        taking_part.join(study, request.user)
        return redirect(study.invitation_url)
    with resume(study, request.user) as session:
        if not session:
            return render(request, "studies/taking_part/welcome.html", {"study": study, "trees": study.trees.count()})
    if not session.current:
        return _last_page(request, study, session, CommentForm())
    return render(request, "studies/taking_part/task.html", {"study": study} | _task(session, session.current))


@require_POST
def start(request: Request, token: str, position: int) -> HttpResponse:
    study = _invited(request, token)
    with resume(study, request.user) as session:
        attempt = session.current if session and study.stage == Stage.OPEN else None
        if session and attempt and not FrozenView(attempt.tree, request.user).is_being_labelled:
            session.start(position)
    return redirect(study.invitation_url)


@require_POST
def step(request: Request, token: str, position: int) -> HttpResponse:
    """Answers with the tree as it now stands, or has the page load again if the task is over."""
    study = _invited(request, token)
    with resume(study, request.user) as session:
        if not (session and study.stage == Stage.OPEN and (attempt := session.running(position))):
            return HttpResponseClientRefresh()
        walk, key = Walk(session, attempt), request.POST.get("key", "")
        walk.click(key, close=request.POST.get("close") == "true")
    if attempt.outcome:
        return HttpResponseClientRefresh()
    tree = render_tree(walk.view.rows(attempt), _("Folders"))
    return render(request, "studies/taking_part/_tree.html", {"tree": tree, "wrong_pick": walk.wrong_pick})


@require_POST
def give_up(request: Request, token: str, position: int) -> HttpResponse:
    study = _invited(request, token)
    with resume(study, request.user) as session:
        if session and study.stage == Stage.OPEN and (attempt := session.running(position)):
            session.end(attempt, Outcome.GAVE_UP)
    return redirect(study.invitation_url)


@require_POST
def finish(request: Request, token: str) -> HttpResponse:
    """Works in a closed study too, so that a comment that was being written is not lost."""
    study, form = _invited(request, token), CommentForm(request.POST)
    with resume(study, request.user) as session:
        if session and not form.is_valid():
            return _last_page(request, study, session, form)
        if session:
            session.finish(form.cleaned_data["comment"])
    return redirect(study.invitation_url)


def _invited(request: Request, token: str) -> Study:
    return get_object_or_404(Study.objects.visible_to(request.user), token=token, stage__in=[Stage.OPEN, Stage.CLOSED])


def _last_page(request: Request, study: Study, session: Session, form: CommentForm) -> HttpResponse:
    context = {
        "study": study,
        "session": session,
        "form": form,
        "previous": session.tasks[-1] if session.tasks else None,
    }
    return render(request, "studies/taking_part/end.html", context)


def _task(session: Session, attempt: Attempt) -> dict[str, Any]:
    view, done = FrozenView(attempt.tree, session.user), session.tasks.index(attempt)
    trees = list(dict.fromkeys(task.tree_id for task in session.tasks))
    previous = session.tasks[done - 1] if done else None
    context = {
        "attempt": attempt,
        "document": get_object_or_404(Document.objects.visible_to(session.user), pk=attempt.target.document_id),
        "done": done,
        "total": len(session.tasks),
        "part": trees.index(attempt.tree_id) + 1,
        "parts": len(trees),
        "previous": previous,
        "is_new_tree": previous and previous.tree_id != attempt.tree_id,
    }
    if attempt.started_at:
        left = math.ceil(session.time_limit - session.elapsed(attempt))
        return context | {"tree": render_tree(view.rows(attempt), _("Folders")), "seconds_left": left}
    if must_wait := view.is_being_labelled:
        start_labelling(session.participant.study.collection_id)  # in case its job was cancelled
    return context | {"must_wait": must_wait}
