"""The log of who changed what."""

from collections.abc import Iterable

from topictree_site.library.batches import batches
from topictree_site.library.models import Change, Collection, Document, Dossier, Folder, Viewer

Erasable = Document | Dossier | Folder


def record(user: Viewer | None, action: str, subject: object = "", detail: object = "") -> None:
    """Logs a change. Mark `action` with `gettext_noop`: it is translated when it is shown.

    A line loses the name of a document, dossier or folder when that is erased, so pass the thing
    itself as the subject or the detail, never its name.
    """
    record_each(user, action, [subject], detail)


def record_each(user: Viewer | None, action: str, subjects: Iterable[object], detail: object = "") -> None:
    Change.objects.bulk_create(
        Change(
            username=user.get_username() if user else "",
            action=action,
            subject=str(subject),
            detail=str(detail),
            collection_id=subject.pk if isinstance(subject, Collection) else getattr(subject, "collection_id", None),
            subject_key=_key_of(subject),
            detail_key=_key_of(detail),
        )
        for subject in subjects
    )


def forget(kind: type[Erasable], ids: Iterable[int]) -> None:
    """Takes the words about erased things out of the log. Who did what, and when, stays."""
    for keys in batches(_key(kind, pk) for pk in ids):
        Change.objects.filter(subject_key__in=keys).update(subject="", detail="")
        Change.objects.filter(detail_key__in=keys).update(detail="")


def forget_contents(collection: Collection) -> None:
    Change.objects.filter(collection_id=collection.pk).exclude(subject_key="").update(subject="", detail="")


def _key_of(thing: object) -> str:
    return _key(type(thing), thing.pk) if isinstance(thing, Erasable) else ""


def _key(kind: type[Erasable], pk: int) -> str:
    return f"{kind._meta.model_name}:{pk}"
