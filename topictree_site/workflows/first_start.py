"""Gives a site that is starting something to show."""

from django.conf import settings
from django.utils.translation import gettext as _

from topictree_site.library.collections import choose_collection
from topictree_site.library.models import Collection
from topictree_site.workflows.importing.running import checked_path, import_demo, import_now
from topictree_site.workflows.rebuilding import rebuild_now


def load_source(source: str) -> Collection:
    """Imports it into the collection that has it already, or into one that is named after it."""
    path = checked_path(source)
    name = (path.name if path.is_dir() else path.name.partition(".")[0]) or _("Documents")
    known = Collection.objects.filter(deleted=False, sources__path=str(path)).first()
    collection = known or choose_collection(name, create_as=name)
    import_now(collection, path)
    _build_once(collection)
    return collection


def wants_demo() -> bool:
    """Only an empty site does, and only until the demo has been loaded to its end once."""
    others = Collection.objects.exclude(sources__path=str(settings.DATA_DIR / "demo.jsonl"))
    return not (settings.DATA_DIR / "demo-loaded").exists() and not others.exists()


def load_demo() -> Collection:
    collection = import_demo()
    _build_once(collection)
    (settings.DATA_DIR / "demo-loaded").touch()
    return collection


def _build_once(collection: Collection) -> None:
    if not collection.builds.filter(is_live=True).exists():
        rebuild_now(collection)
