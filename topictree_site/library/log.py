"""The log of who changed what."""

from collections.abc import Iterable

from topictree_site.library.models import Change, Collection, Document, Viewer


def record(user: Viewer | None, action: str, subject: object = "", detail: str = "") -> None:
    """Logs a change. Mark `action` with `gettext_noop`: it is translated when it is shown.

    A line about a document loses its words when the document is erased, so pass the document
    itself as the subject, and keep its title out of other lines.
    """
    record_each(user, action, [subject], detail)


def record_each(user: Viewer | None, action: str, subjects: Iterable[object], detail: str = "") -> None:
    Change.objects.bulk_create(
        Change(
            username=user.get_username() if user else "",
            action=action,
            subject=str(subject),
            detail=detail,
            collection_id=subject.pk if isinstance(subject, Collection) else getattr(subject, "collection_id", None),
            document_id=subject.pk if isinstance(subject, Document) else None,
        )
        for subject in subjects
    )
