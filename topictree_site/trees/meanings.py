"""Sentence embeddings for a build, if TOPICTREE_MODEL names a model. Each document is embedded once."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from django.conf import settings as site_settings

from clustering.meaning import Encoder, gist, with_meanings
from clustering.resources import Resource
from clustering.settings import TreeSettings
from topictree_site.library.batches import batches
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document
from topictree_site.trees.bulk import insert_rows, locked
from topictree_site.trees.models import Embedding

MEANING = "meaning"
DEFAULT_WEIGHT = 0.5
_SAVED_TOGETHER = 500


def is_offered(settings: TreeSettings) -> bool:
    return bool(site_settings.TOPICTREE_MODEL) and settings.method != "published"


def with_default_weight(settings: TreeSettings) -> TreeSettings:
    """Meaning has a weight exactly when there is a model to give it."""
    weights = dict(settings.weights)
    weight = weights.pop(MEANING, DEFAULT_WEIGHT)
    return replace(settings, weights=weights | ({MEANING: weight} if is_offered(settings) else {}))


class Embedder:
    """Loads the model only if some document needs it."""

    def __init__(self, collection_id: int) -> None:
        self.collection_id = collection_id

    def embedded(self, resources: list[Resource], progress: Callable[[float], None]) -> list[Resource]:
        done: list[Resource] = []
        for batch in batches(resources, _SAVED_TOGETHER):
            progress(len(done) / len(resources))
            digests = {resource.key: _digest(resource) for resource in batch}
            stored = Embedding.objects.filter(pk__in=list(map(int, digests))).values_list("pk", "digest", "vector")
            vectors = {str(pk): bytes(vector) for pk, digest, vector in stored if digest == digests[str(pk)]}
            if missing := [resource for resource in batch if resource.key not in vectors]:
                made = {resource.key: resource.embedding for resource in with_meanings(missing, self._encoder)}
                self._save(made, digests)
                vectors |= made
            done += [replace(resource, embedding=vectors[resource.key]) for resource in batch]
        return done

    @cached_property
    def _encoder(self) -> Encoder:
        try:
            return Encoder(site_settings.TOPICTREE_MODEL)
        except ValueError as error:
            raise Refused(str(error)) from error

    def _save(self, vectors: dict[str, bytes], digests: dict[str, str]) -> None:
        with locked(self.collection_id):
            present = list(Document.objects.filter(pk__in=list(map(int, vectors))).values_list("pk", flat=True))
            Embedding.objects.filter(pk__in=present).delete()
            rows = ((pk, digests[str(pk)], vectors[str(pk)]) for pk in present)
            insert_rows(Embedding, ("document_id", "digest", "vector"), rows)


def _digest(resource: Resource) -> str:
    return hashlib.sha256(f"{site_settings.TOPICTREE_MODEL}\0{gist(resource)}".encode()).hexdigest()
