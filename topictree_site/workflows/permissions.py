"""What every edit begins with: may this user edit, and is the thing still there for them?"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Dossier, Folder, User
from topictree_site.trees.bulk import locked

Thing = TypeVar("Thing", Folder, Dossier, Document)


@contextmanager
def editing(user: User, collection_id: int, *, widen: bool = False) -> Iterator[None]:
    """The transaction of one edit. Only admins may let an edit widen a readership."""
    if not (user.is_admin if widen else user.is_editor):
        raise PermissionDenied
    with locked(collection_id):
        yield


def current(user: User, thing: Thing) -> Thing:
    """The thing as it is now; somebody may have changed it since the page was loaded."""
    found = type(thing).objects.visible_to(user).filter(pk=thing.pk).first()
    if found is None:
        raise gone()
    return found


def current_documents(user: User, documents: Iterable[Document], *, binned: bool = False) -> list[Document]:
    ids = sorted({document.pk for document in documents})
    allowed = Document.objects.binned_for(user) if binned else Document.objects.visible_to(user)
    found = [document for batch in batches(ids) for document in allowed.filter(pk__in=batch)]
    if len(found) != len(ids):
        raise gone()
    return found


def same_collection(collection_id: int, things: Iterable[Folder | Dossier | Document]) -> None:
    if any(thing.collection_id != collection_id for thing in things):
        raise Refused(_("This works only within one collection."))


def gone() -> Refused:
    return Refused(_("That is no longer there. Reload the page to see the current state."))
