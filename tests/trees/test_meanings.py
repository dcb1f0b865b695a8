import numpy as np
import pytest
from django.urls import reverse

from clustering.settings import TreeSettings
from tests.trees.conftest import notes
from topictree_site.jobs.progress import JobFailed
from topictree_site.trees import meanings
from topictree_site.trees.models import Embedding
from topictree_site.workflows import binning, editing
from topictree_site.workflows.rebuilding import rebuild_now


@pytest.fixture
def embedded(settings, monkeypatch):
    """The texts that were given to a stand-in for the model, which counts letters."""
    texts = []

    class LetterCounter:
        def __init__(self, model):
            pass

        def embed(self, batch):
            texts.extend(batch)
            counts = np.array([[text.count(letter) for letter in "aeioulnrst"] for text in batch])
            return [(row / np.linalg.norm(row)).astype(np.float16).tobytes() for row in counts]

    settings.TOPICTREE_MODEL = "letters"
    monkeypatch.setattr(meanings, "Encoder", LetterCounter)
    return texts


def test_a_document_is_embedded_again_only_when_it_or_the_model_changes(collection, load, admin, embedded, settings):
    documents = load(notes("payroll", 5))
    assert rebuild_now(collection).settings["weights"]["meaning"] == 0.5
    editing.edit_document(admin, documents[0], title="Wages")
    rebuild_now(collection)
    assert len(embedded) == 6
    settings.TOPICTREE_MODEL = "another"
    rebuild_now(collection)
    assert len(embedded) == 11
    binning.bin_documents(admin, documents[:2])
    binning.erase_documents(admin, documents[:2])
    assert Embedding.objects.count() == 3


def test_a_weight_of_zero_and_the_published_method_use_no_model(collection, load, embedded):
    load(notes("payroll", 3))
    rebuild_now(collection, TreeSettings(weights={"title": 1, "meaning": 0}))
    rebuild_now(collection)
    rebuild_now(collection, TreeSettings.preset("published"))
    assert embedded == []


def test_the_weight_is_offered_only_with_a_model(collection, admin, client_of, settings):
    url = reverse("builds", args=[collection.pk])
    assert "weight_meaning" not in client_of(admin).get(url).text
    settings.TOPICTREE_MODEL = "letters"
    assert "weight_meaning" in client_of(admin).get(url).text


def test_a_folder_without_a_model_fails_the_build_with_a_message(collection, load, settings, tmp_path):
    load(notes("payroll", 3))
    settings.TOPICTREE_MODEL = str(tmp_path)
    with pytest.raises(JobFailed, match=r"^(?!ValueError).*(no ONNX sentence model|needs an extra)"):
        rebuild_now(collection)
