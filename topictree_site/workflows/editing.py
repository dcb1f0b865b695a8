"""Making and renaming folders and dossiers, and editing a document's attributes."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from types import EllipsisType
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from clustering.resources import analyse
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.folders import add_folder
from topictree_site.library.models import Document, Dossier, Folder, User
from topictree_site.library.models.readerships import readable
from topictree_site.library.names import clean_name, tidy
from topictree_site.library.search import index_documents
from topictree_site.trees.models import TopicFolder
from topictree_site.workflows.filing import documents_changed
from topictree_site.workflows.moving import move_documents, refuse_twin
from topictree_site.workflows.permissions import current, editing

_BUILT_IN_ATTRIBUTES = ("title", "authors", "tags", "content")


def create_folder(user: User, parent: Folder, name: str) -> Folder:
    name = clean_name(name, Folder)
    with editing(user, parent.collection_id):
        parent = current(user, parent)
        refuse_twin(user, parent, name)
        folder = add_folder(parent, name)
        log.record(user, gettext_noop("Made a folder"), folder, parent)
    return folder


def rename_folder(user: User, folder: Folder, name: str) -> None:
    name = clean_name(name, Folder)
    with editing(user, folder.collection_id):
        stored = current(user, folder)
        if stored.parent is None:
            raise Refused(_("The top folder has the name of its collection, which an admin can change."))
        refuse_twin(user, stored.parent, name, renaming=stored)
        if name != stored.name:
            TopicFolder.objects.filter(pk=folder.pk).delete()
        folder.name = name
        folder.save(update_fields=["name"])
        log.record(user, gettext_noop("Renamed a folder"), stored, name)


def create_dossier(user: User, folder: Folder, name: str, documents: Iterable[Document] = ()) -> Dossier:
    name = clean_name(name, Dossier)
    with editing(user, folder.collection_id):
        dossier = current(user, folder).dossiers.create(collection_id=folder.collection_id, name=name)
        log.record(user, gettext_noop("Made a dossier"), dossier, folder)
        move_documents(user, documents, dossier)
    return dossier


def rename_dossier(user: User, dossier: Dossier, name: str) -> None:
    name = clean_name(name, Dossier)
    with editing(user, dossier.collection_id):
        log.record(user, gettext_noop("Renamed a dossier"), current(user, dossier), name)
        dossier.name = name
        dossier.save(update_fields=["name"])


def dissolve_dossier(user: User, dossier: Dossier) -> None:
    """Its documents stay where they are. For those that the user cannot see, the dossier stays too."""
    with editing(user, dossier.collection_id):
        dossier = current(user, dossier)
        seen = dossier.documents.filter(readership__in=readable(user))
        members = list(seen.values_list("pk", flat=True))
        log.record(user, gettext_noop("Dissolved a dossier"), dossier)
        seen.update(dossier=None)
        Dossier.objects.filter(pk=dossier.pk, documents=None).delete()
        documents_changed(dossier.collection, members)


def edit_document(
    user: User,
    document: Document,
    *,
    title: str | None = None,
    authors: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    type: str | None = None,
    modified: datetime | EllipsisType | None = ...,
    attributes: Mapping[str, str | Sequence[str]] | None = None,
) -> Document:
    """Changes what is given, for good: imports leave it alone. `attributes` replaces all the further ones."""
    values: dict[str, Any] = {}
    if title is not None:
        values["title"] = clean_name(title, Document, "title")
    if authors is not None:
        values["authors"] = _names(authors)
    if tags is not None:
        values["tags"] = _names(tags)
    if type is not None:
        values["type"] = tidy(type) and clean_name(type, Document, "type")
    if modified is not ...:
        if modified and not 1 < modified.year < 9999:  # beyond, a change of time zone can leave the calendar
            raise Refused(_("The year must lie between 2 and 9998."))
        values["modified"] = modified
    with editing(user, document.collection_id):
        document = current(user, document)
        changed = {name for name, value in values.items() if getattr(document, name) != value}
        for name in changed:
            setattr(document, name, values[name])
        if attributes is not None:
            changed |= _set_attributes(document, attributes)
        if changed:
            document.edited = sorted({*document.edited, *changed})
            _store(document)
            log.record(user, gettext_noop("Edited a document"), document, ", ".join(sorted(changed)))
    return document


def _names(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tidy, names))))


def _set_attributes(document: Document, attributes: Mapping[str, str | Sequence[str]]) -> set[str]:
    old, new = document.text.attributes, {}
    for name, value in attributes.items():
        if old.get(name) == value:  # as the source gave it, tidy or not
            new[name] = value
            continue
        if not tidy(name) or tidy(name).casefold() in _BUILT_IN_ATTRIBUTES:
            raise Refused(_("“%(name)s” cannot be the name of a further attribute.") % {"name": name})
        if cleaned := value.replace("\0", "").strip() if isinstance(value, str) else _names(value):
            new[tidy(name)] = cleaned
    document.text.attributes = new
    return {f"attributes.{name}" for name in {*old, *new} if old.get(name) != new.get(name)}


def _store(document: Document) -> None:
    text = document.text
    own = {"title": document.title, "authors": document.authors, "tags": document.tags, "content": text.content}
    modified = document.modified.isoformat() if document.modified else ""
    resource = analyse("", text.attributes | own, modified, document.filename)
    document.language, text.analysis = resource.language, resource.dumps()
    document.save()
    text.save(update_fields=["analysis", "attributes"])
    index_documents([document])
    documents_changed(document.collection, [document.pk], edited=True)
