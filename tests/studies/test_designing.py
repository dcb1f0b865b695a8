import pytest
from django.urls import reverse

from tests.trees.conftest import SUBJECTS, notes
from topictree_site.library.models import Change
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Stage, Study
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def submit(collection, admin, client_of):
    def post(**fields):
        usual = {"name": "Trial", "trees": list(tree_choices(collection))[:2], "design": "rotated", "tasks": 2}
        return client_of(admin).post(reverse("new_study", args=[collection.pk]), usual | {"minutes": 10} | fields)

    return post


@pytest.fixture
def pick(admin, client_of):
    def post(study, targets, then):
        values = {"targets": [target.pk for target in targets], "then": then}
        return client_of(admin).post(reverse("pick_targets", args=[study.pk]), values, follow=True).text

    return post


def test_rare_types_are_among_the_first_targets(drive, load, submit):
    load([*notes("beekeeping", 1, type="jpg", content=""), *notes("beekeeping", 1, 1, type="vcf")])
    submit()
    picked = Study.objects.get().targets.filter(is_picked=True)
    assert len(picked) == 4
    assert {"jpg", "vcf"} < {target.document.type for target in picked}


def test_keywords_are_the_documents_own_and_not_on_the_card_already(drive, make_study):
    document = drive["payroll"][0]
    keywords = make_study([document]).targets.get().keywords
    assert len(keywords) == 5
    assert all(word in document.text.content and word not in document.title.lower() for word in keywords)
    assert set(keywords) & set(SUBJECTS["payroll"].split())


def test_targets_are_in_every_tree_and_unrestricted_if_possible(drive, load, collection, admin, board, settled, submit):
    rebuild_now(collection, afresh=True)
    load(notes("beekeeping", 30))
    settled(restrict_folder, admin, drive["payroll"][0].folder.parent, [board])
    submit(trees=["manual", list(tree_choices(collection))[-1]])
    assert {target.document for target in Study.objects.get().targets.all()} < set(drive["firewall"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"trees": ["manual"]}, "two to four"), ({"tasks": 0}, "greater than or equal to 1"), ({"minutes": 0}, "to 1")],
)
def test_a_bad_form_names_the_cause(drive, submit, fields, message):
    assert message in submit(**fields).text
    assert not Study.objects.exists()


def test_drawing_more_keeps_the_ticks_and_opening_keeps_only_those(drive, submit, pick):
    submit()
    study = Study.objects.get()
    chosen = list(study.targets.all())[-2:]
    pick(study, chosen, "draw")
    assert len({target.document_id for target in study.targets.all()}) == 16
    assert list(study.targets.filter(is_picked=True)) == chosen
    assert study.invitation_url in pick(study, chosen, "open")
    assert list(study.targets.all()) == chosen
    assert "changed meanwhile" in pick(study, chosen[:1], "open")
    assert list(Change.objects.filter(subject="Trial").values_list("action", flat=True).order_by("pk")) == [
        "Made a study",
        *["Picked a study’s targets"] * 2,
        "Opened a study",
    ]


def test_rotated_targets_must_share_out(drive, submit, pick, reader, client_of):
    submit()
    study = Study.objects.get()
    assert "at least one" in pick(study, [], "open")
    assert "multiple of 2, not 3" in pick(study, study.targets.all()[:3], "open")
    assert Study.objects.get().stage == Stage.DRAFT
    assert client_of(reader).get(study.invitation_url).status_code == 404


def test_the_next_person_takes_a_removed_participants_seat(drive, make_study, tab_of, admin, reader, editor, client_of):
    study = make_study(drive["payroll"][:1])
    pilot = tab_of(study, admin).attempt.participant
    tab_of(study, reader)
    client_of(admin).post(reverse("remove_participant", args=[study.pk, pilot.pseudonym]))
    assert tab_of(study, editor).attempt.participant.seat == pilot.seat


def test_only_admins_see_or_change_studies(drive, make_study, editor, client_of, collection):
    study, client = make_study(drive["payroll"][:1]), client_of(editor)
    pages = {"compare": [collection.pk], "studies": [collection.pk], "new_study": [collection.pk], "study": [study.pk]}
    pages |= {"study_task": [study.pk, 1], "study_download": [study.pk, "steps", "csv"], "delete_study": [study.pk]}
    pages |= {"change_study": [study.pk, "close"], "comparison_figure": [collection.pk, "flow", "svg"]}
    assert {client.post(reverse(name, args=args)).status_code for name, args in pages.items()} == {403}
