"""A source that takes the place of another: the same drive or list, reached by another path."""

import os
from functools import cached_property

from django.db import transaction

from topictree_site.library.models import Document, Erasure
from topictree_site.library.turns import bulk_turn
from topictree_site.workflows.importing.models import Source


class Succession:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._rest = Source.objects.filter(collection=source.collection_id).exclude(pk=source.pk)

    @cached_property
    def others(self) -> set[int]:
        """The sources that are still there in their own right, and so keep their documents."""
        return {
            other.pk for other in self._rest if other.is_upload or not (_is_away(other.path) or self._is_same(other))
        }

    def take_over_from_other_path(self) -> None:
        """If a link leads to the very same source, all that is known of it holds, and nothing need be read again."""
        heir = self._source.pk
        if Document.objects.filter(source=heir).exists():
            return
        for other in self._rest.filter(upload_folder=None):
            documents = Document.objects.filter(source=other.pk)
            if documents.exists() and self._is_same(other):
                # At once, since a source that remembered a file without having its documents would never read it.
                with bulk_turn(), transaction.atomic():
                    self._source.files.all().delete()
                    other.files.update(source=heir)
                    Erasure.objects.filter(source=other.pk).update(source=heir)
                    documents.update(source=heir)
                return

    def _is_same(self, other: Source) -> bool:
        try:
            return os.path.samefile(other.path, self._source.path)
        except OSError:
            return False


def _is_away(path: str) -> bool:
    """A drive that is mounted elsewhere leaves nothing behind, or an empty folder."""
    try:
        with os.scandir(path) as entries:
            return next(entries, None) is None
    except OSError as error:
        return isinstance(error, FileNotFoundError)
