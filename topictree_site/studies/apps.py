from typing import Any

from django.apps import AppConfig

from topictree_site.trees.signals import names_did_move
from topictree_site.workflows.signals import documents_did_change


class StudiesConfig(AppConfig):
    name = "topictree_site.studies"

    def ready(self) -> None:
        documents_did_change.connect(_follow_documents)
        names_did_move.connect(_follow_names)


def _follow_documents(collection_id: int, document_ids: list[int] | None, edited: bool, **_: Any) -> None:
    from topictree_site.studies.testing.upkeep import follow_documents  # loads the builder

    follow_documents(collection_id, document_ids, edited=edited)


def _follow_names(collection_id: int, **_: Any) -> None:
    from topictree_site.studies.testing.upkeep import follow_names

    follow_names(collection_id)
