"""Making and finding collections."""

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import Collection, Folder, User
from topictree_site.library.names import clean_name
from topictree_site.library.readerships import OPEN, Readerships


@transaction.atomic
def create_collection(name: str) -> Collection:
    """A new collection, which only admins can read until it is shared."""
    collection = Collection.objects.create(name=_free_name(name))
    everyone = Readerships(collection.pk).id_of(OPEN)
    collection.root = Folder.objects.create(collection=collection, readership_id=everyone)
    return collection


def rename_collection(user: User, collection: Collection, name: str) -> None:
    name = _free_name(name, renaming=collection)
    if name != collection.name:
        log.record(user, gettext_noop("Renamed a collection"), collection, name)
        collection.name = name
        collection.save(update_fields=["name"])


def _free_name(name: str, renaming: Collection | None = None) -> str:
    name = clean_name(name, Collection)
    if _named(name) not in (None, renaming):
        raise Refused(_("There is already a collection called “%(name)s”.") % {"name": name})
    return name


def choose_collection(name: str | None, *, create_as: str = "") -> Collection:
    """The collection that a command means: the named one, or else the only one.

    With `create_as`, a missing collection is made, under that name if none was given.
    """
    collections = list(Collection.objects.filter(deleted=False))
    if name and (named := _named(clean_name(name, Collection))):
        return named
    if not name and len(collections) == 1:
        return collections[0]
    if create_as and (name or not collections):
        collection = create_collection(name or create_as)
        log.record(None, gettext_noop("Made a collection"), collection)
        return collection
    if not collections:
        raise Refused(_("There is no collection yet. Make one with `topictree import SOURCE`."))
    problem = (
        _("There is no collection called “%(name)s”. Choose one of: %(names)s.")
        if name
        else _("There are several collections. Choose one with --collection: %(names)s.")
    )
    raise Refused(problem % {"name": name, "names": ", ".join(map(str, collections))})


def _named(name: str) -> Collection | None:
    collections = Collection.objects.filter(deleted=False)
    return next((each for each in collections if each.name.casefold() == name.casefold()), None)
