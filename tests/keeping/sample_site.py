"""A small site with every kind of stored thing, and the check that it is all there."""

import json
import warnings
from datetime import UTC, datetime
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.core.files.base import ContentFile
from django.db.models import F, Value
from django.db.models.functions import Replace
from django.test import Client
from django.urls import reverse

from tests import sample
from tests.conftest import PASSWORD, run_waiting_jobs
from tests.websearch.servers import Server, mercury, searxng
from topictree_site.api.tokens import make_token
from topictree_site.jobs.models import Job
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Change, Collection, Document, Role, User
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Design, Outcome, Study
from topictree_site.studies.testing.designing import create_study, open_study
from topictree_site.trees.models import Correction, Rhythm, Schedule
from topictree_site.trees.reading import TreeView
from topictree_site.websearch.models import Search, Service
from topictree_site.websearch.saving import start_saving
from topictree_site.websearch.searching import start_search
from topictree_site.workflows import adoption, binning, curation
from topictree_site.workflows.editing import create_dossier, create_folder, edit_document
from topictree_site.workflows.identities import Claims, person_for
from topictree_site.workflows.importing.models import Source
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.importing.uploads import stage, start_upload
from topictree_site.workflows.people import delete_group, group_named, save_person
from topictree_site.workflows.rebuilding import last_settings, rebuild_now
from topictree_site.workflows.restricting import apply_folder_groups, restrict_folder, share_collection

FILES = {
    "Office/Kitchen rota.txt": "Whoever empties the dishwasher on Monday is free on Friday.",
    "Office/Größen für Kittel.md": "# Größen für Kittel\n\nDie Schürzen gibt es in drei Größen. 工作服有三种尺寸。",
    "Office/Old lunch menu.txt": "Lentil soup on Tuesdays.",
    "Office/Mistake.txt": "This page was filed by mistake.",
    "Office/Plan.bin": "\0\1\2 no reader knows this",
    "Auditors/Findings.txt": "The stocktaking missed a crate of walnuts.",
}
NEW_ROTA = "Whoever descales the kettle on Monday is free on Friday."
WAITING_UPLOAD = b"The bicycle shed is locked at night."
TREES = ("manual", "se", "dscore", "topological")
# Empty here, and why.
UNFILLED = {
    "Discard": "no file is waiting to be deleted",
    "Embedding": "needs a model that is downloaded",
    "LateEdit": "exists only during a build",
    "Tick": "is the workers' clock",
    "Share": "exists only during an import",
    "Delivery": "exists only during an import",
}


def fill(drive):
    """Returns what `assert_everything_is_there` cannot know beforehand."""
    staff, board = group_named("Staff"), group_named("Board")
    admin = _person("admin", Role.ADMIN, [])
    reader, director = _person("reader", Role.READER, [staff]), _person("director", Role.EDITOR, [staff, board])
    person_for(Claims("https://id.example.org", "4711", "visitor"))
    handbook = create_collection("Handbook")
    share_collection(admin, handbook, [staff])
    _import(handbook, drive)
    _edit(admin, board)
    _build_and_correct(handbook, admin)
    _study(handbook, admin, reader)
    _search_the_web(admin)
    facts = {"tokens": {user.username: make_token(user, "Scanner") for user in (admin, reader, director)}}
    stage(director, batch := uuid4(), ContentFile(WAITING_UPLOAD, "Bicycles.txt"))
    start_upload(director, batch, handbook.root)  # and no worker gets to it
    facts["session"] = _client(director).cookies[settings.SESSION_COOKIE_NAME].value
    Session.objects.update(expire_date=datetime(2999, 1, 1, tzinfo=UTC))
    _forget_this_machine(drive.parent)
    facts |= {"trees": _trees(facts["tokens"]["admin"], handbook), "log": Change.objects.count()}
    ours = [model for model in apps.get_models() if model.__module__.startswith("topictree_site")]
    empty = {model.__name__ for model in ours if not model._base_manager.exists()} - set(UNFILLED)
    if empty:
        warnings.warn(f"The sample site should have rows of {empty}", stacklevel=1)
    return facts


def assert_everything_is_there(facts):
    handbook = Collection.objects.get(name="Handbook")
    admin, reader, director = (_api(facts["tokens"][name]) for name in ("admin", "reader", "director"))

    def found(client, words):
        hits = client.get(f"/api/v1/collections/{handbook.pk}/search", {"q": words}).json()["items"]
        return sorted(hit["document"]["title"] for hit in hits)

    assert _trees(facts["tokens"]["admin"], handbook) == facts["trees"]
    assert Change.objects.order_by("pk")[: facts["log"]].count() == facts["log"]
    assert Change.objects.filter(username="admin", action="Changed who reads a folder").exists()

    # Search, and who may read what
    assert found(reader, "Schürzen") == found(reader, "尺寸") == ["Größen für Kittel"]
    assert found(reader, '"descales the kettle"') == found(reader, "pantry") == ["Kitchen duties"]
    assert found(admin, "dishwasher") == found(admin, "lentil") == found(admin, "mistake") == []
    assert (len(found(director, "quillfeather")), found(reader, "quillfeather")) == (8, [])
    assert (found(admin, "walnuts"), found(director, "walnuts")) == (["Findings"], [])
    User.objects.get(username="director").groups.add(Group.objects.create(name="Newcomers"))
    assert found(director, "walnuts") == []  # the new group did not get the id of the deleted one

    # Sign-ins, originals and versions
    browser = Client()
    browser.cookies[settings.SESSION_COOKIE_NAME] = facts["session"]
    rota = _document("Office/Kitchen rota.txt")
    assert browser.get(reverse("download", args=[rota.pk])).getvalue() == NEW_ROTA.encode()
    earlier = browser.get(reverse("download", args=[rota.pk, rota.versions.get().pk])).getvalue()
    assert earlier == FILES["Office/Kitchen rota.txt"].encode()
    assert "Old lunch menu" in browser.get(reverse("bin", args=[handbook.pk])).text
    assert PBKDF2PasswordHasher().verify(PASSWORD, User.objects.get(username="reader").password)
    assert person_for(Claims("https://id.example.org", "4711", "renamed")).username == "visitor"
    assert (rota.dossier.name, rota.tags, rota.text.attributes["room"]) == ("Housekeeping", ["rota"], "pantry")

    # Builds, corrections, the study and the web search
    assert handbook.builds.ready().count() == 3 and handbook.rebuild_schedule.rhythm == Rhythm.WEEKLY
    assert sorted(Correction.objects.values_list("kind", flat=True)) == ["ban", "name", "pin", "rename"]
    assert "Hand-picked name" in json.dumps(facts["trees"]["se"])
    pages = _client(User.objects.get(username="admin"))
    study, search = Study.objects.get(), Search.objects.get()
    assert "Easier than the folders" in pages.get(study.get_absolute_url()).text
    assert search.hits.first().title in pages.get(search.get_absolute_url()).text
    assert search.saved_as.documents.count() == 12 and Service.objects.get(kind="brave").key == "not-a-real-key"

    # The work goes on: the waiting upload is read, and a rebuild starts from the stored analysis and corrections.
    run_waiting_jobs()
    assert found(reader, "bicycle") == ["Bicycles"]
    assert admin.get(f"/api/v1/documents/{_document('Bicycles.txt').pk}/download").getvalue() == WAITING_UPLOAD
    assert rebuild_now(handbook).number == 4
    assert "Hand-picked name" in json.dumps(_trees(facts["tokens"]["admin"], handbook)["se"])
    sample.assert_in_order(handbook)


def _person(name, role, groups):
    person = save_person(None, User(username=name, role=role), groups)
    person.password = PBKDF2PasswordHasher().encode(PASSWORD, "a-salt-of-the-sample-site", iterations=1000)
    person.save()
    return person


def _import(collection, drive):
    for name, text in FILES.items():
        (drive / name).parent.mkdir(parents=True, exist_ok=True)
        (drive / name).write_text(text, encoding="utf-8")
    sample.load(collection, drive.parent)
    import_now(collection, drive)
    (drive / "Office/Kitchen rota.txt").write_text(NEW_ROTA)
    import_now(collection, drive)


def _edit(admin, board):
    restrict_folder(admin, sample.folder_at(sample.SECRET_FOLDER), [board])
    restrict_folder(admin, sample.folder_at("Auditors"), [auditors := group_named("Auditors")])
    delete_group(admin, auditors)
    rota = _document("Office/Kitchen rota.txt")
    edit_document(admin, rota, title="Kitchen duties", tags=["rota"], attributes={"room": "pantry"})
    create_dossier(admin, create_folder(admin, rota.folder, "Chores"), "Housekeeping", [rota])
    mistake = _document("Office/Mistake.txt")
    binning.bin_documents(admin, [mistake, _document("Office/Old lunch menu.txt")])
    binning.erase_documents(admin, [mistake])
    apply_folder_groups(rota.collection, {"Not there yet": ["Board"]}, admin)


def _build_and_correct(collection, admin):
    rebuild_now(collection)
    rebuild_now(collection, last_settings(collection, "topological"))
    build = rebuild_now(collection)
    view, printer = TreeView(build, admin), sample.documents_in("IT/Printers")[0]
    topic = view.paths([payslip := sample.documents_in("People/Payroll")[1].pk])[payslip][-1]
    curation.rename_topic(admin, build, topic, "Hand-picked name")
    curation.pin_document(admin, build, printer, topic)
    curation.name_dossier(admin, printer, "Printer notes")
    curation.ban_word(admin, collection, "toner")
    Schedule.objects.create(collection=collection, rhythm=Rhythm.WEEKLY)
    run_waiting_jobs()


def _study(collection, admin, participant):
    trees = list(tree_choices(collection).values())[:2]
    study = create_study(admin, Study(collection=collection, name="Folders or topics", design=Design.SAME), trees, 1)
    study.targets.update(document=sample.documents_in("IT/Network")[0])  # one that the participant may read
    open_study(admin, study)
    run_waiting_jobs()
    client = _client(participant)
    client.post(study.invitation_url)
    for attempt in study.participants.get().attempts.all():
        top = attempt.tree.trail(attempt.tree.documents.get(document=attempt.target.document_id).folder)[1]
        for step, values in (("start_task", {}), ("take_step", {"key": f"f{top}"}), ("give_up", {})):
            client.post(reverse(step, args=[study.token, attempt.position]), values)
    client.post(reverse("finish_study", args=[study.token]), {"comment": "Easier than the folders"})
    assert {attempt.outcome for attempt in study.participants.get().attempts.all()} == {Outcome.GAVE_UP}


def _search_the_web(admin):
    engine = Server(searxng(mercury("https://www.example.org", each=4)))
    service = Service.objects.create(kind="searxng", name="Finder", address=engine.url, is_on=True, fetches_pages=False)
    search = start_search(admin, service, "mercury", 20)
    engine.close()
    Service.objects.update(address="https://search.example.org", is_on=False)
    Service.objects.create(kind="brave", name="Brave", address="https://gateway.example.org", key="not-a-real-key")
    start_saving(admin, search, "Mercury")
    run_waiting_jobs()
    adoption.start_adopting(search.saved_as, "se", admin)
    run_waiting_jobs()


def _forget_this_machine(scratch):
    Job.objects.update(host="", pid=None)
    for model, field in ((Source, "path"), (Document, "source_path"), (Job, "title"), (Change, "detail")):
        model.objects.update(**{field: Replace(F(field), Value(str(scratch)), Value("/srv"))})


def _document(source_id):
    return Document.objects.get(source_id=source_id)


def _client(user):
    client = Client(headers={"host": "localhost"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def _api(token):
    return Client(headers={"host": "localhost", "authorization": f"Bearer {token}"})


def _trees(token, collection):
    address = f"/api/v1/collections/{collection.pk}/export"
    return {tree: json.loads(_api(token).get(address, {"tree": tree}).getvalue()) for tree in TREES}
