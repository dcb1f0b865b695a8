from topictree_site.library.models.collections import Collection
from topictree_site.library.models.discards import Discard
from topictree_site.library.models.documents import (
    Document,
    DocumentQuerySet,
    DocumentText,
    Dossier,
    Erasure,
    Version,
)
from topictree_site.library.models.folders import Folder, FolderCount, FolderQuerySet, PathRule
from topictree_site.library.models.identities import Identity
from topictree_site.library.models.people import Change, Role, User, Viewer
from topictree_site.library.models.readerships import Readership, ReadershipRule

__all__ = [
    "Change",
    "Collection",
    "Discard",
    "Document",
    "DocumentQuerySet",
    "DocumentText",
    "Dossier",
    "Erasure",
    "Folder",
    "FolderCount",
    "FolderQuerySet",
    "Identity",
    "PathRule",
    "Readership",
    "ReadershipRule",
    "Role",
    "User",
    "Version",
    "Viewer",
]
