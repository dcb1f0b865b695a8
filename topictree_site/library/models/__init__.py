from topictree_site.library.models.collections import Collection
from topictree_site.library.models.documents import (
    Document,
    DocumentQuerySet,
    DocumentText,
    Dossier,
    Erasure,
    Version,
)
from topictree_site.library.models.folders import Folder, FolderCount, FolderQuerySet, PathRule
from topictree_site.library.models.people import Change, Role, User, Viewer
from topictree_site.library.models.readerships import Readership, ReadershipRule

__all__ = [
    "Change",
    "Collection",
    "Document",
    "DocumentQuerySet",
    "DocumentText",
    "Dossier",
    "Erasure",
    "Folder",
    "FolderCount",
    "FolderQuerySet",
    "PathRule",
    "Readership",
    "ReadershipRule",
    "Role",
    "User",
    "Version",
    "Viewer",
]
