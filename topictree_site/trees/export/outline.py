"""The manual tree or an automatic one as a `Tree`, whose keys are documents' ids."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Lower
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clustering.tree import LABELLERS, Label, Topic, Tree
from topictree_site.library.errors import Refused
from topictree_site.library.models import Collection, Document, Folder, FolderCount, User, Viewer
from topictree_site.trees.models import NEWEST_FIRST, Build
from topictree_site.trees.reading import DOSSIER_NAME, TreeView

TREES = {
    "manual": gettext_lazy("Manual tree"),
    "se": gettext_lazy("SE labels"),
    "dscore": gettext_lazy("DScore labels"),
    "topological": gettext_lazy("Topological tree"),
}


@dataclass
class Outline:
    collection: Collection
    user: Viewer
    tree: Tree
    labeller: str = "se"
    dossier_names: dict[str, str] = field(default_factory=dict)  # by the first document's key


def operator() -> User:
    """Stands for whoever runs a command, who can read the data folder and so every document."""
    return User(is_superuser=True)


def outline_of(collection: Collection, user: Viewer, name: str) -> Outline:
    """`name` is one of `TREES`."""
    if name == "manual":
        return manual_outline(collection, user)
    build = live_build(collection, name)
    return build_outline(build, user, "se" if build.topological else name)


def live_build(collection: Collection, name: str) -> Build:
    topological = name == "topological"
    if not (build := Build.objects.live(collection, topological=topological)):
        raise Refused(
            _("This collection has no topological tree yet. Rebuild with the topological method.")
            if topological
            else _("This collection has no topic tree yet. Rebuild it first.")
        )
    return build


def build_outline(build: Build, user: Viewer, labeller: str = "se") -> Outline:
    view = TreeView(build, user)
    outline = Outline(build.collection, user, _named_root(build.collection), labeller)
    topics = outline.tree.topics
    indexes = dict.fromkeys(view.spread, 0)
    order = {pk: (pk not in indexes, place) for place, pk in enumerate(view.roots)}
    shown = view.everything()
    for topic in sorted(shown, key=lambda t: order.get([*t.ancestors, t.pk][0], (True, len(order)))):
        if topic.pk not in indexes:
            indexes[topic.pk] = len(topics)
            labels = {each: topic.label(each) for each in LABELLERS}
            parent = indexes.get(topic.parent_id or 0, 0)
            topics.append(Topic(parent=parent, labels=labels, closeness=topic.closeness))

    placed = view.placements.filter(build=build).order_by("dossier", *NEWEST_FIRST)
    last = None
    rows = placed.values_list("topic", "dossier", "document", DOSSIER_NAME)
    for topic_id, number, document, name in rows.iterator(20_000):
        dossiers = topics[indexes.get(topic_id, 0)].dossiers
        if number != last:
            dossiers.append([])
        dossiers[-1].append(str(document))
        if name:
            outline.dossier_names[dossiers[-1][0]] = name
        last = number
    return outline


def manual_outline(collection: Collection, user: Viewer) -> Outline:
    outline = Outline(collection, user, _named_root(collection))
    topics = outline.tree.topics
    children = defaultdict(list)
    folders = Folder.objects.visible_to(user).filter(collection=collection).by_name()
    if not user.is_superuser:
        filled = FolderCount.objects.visible_to(user).filter(folder=OuterRef("pk"), total__gt=0)
        folders = folders.filter(Q(is_former=False) | Q(Exists(filled)))
    for pk, parent, name in folders.values_list("pk", "parent", "name"):
        children[parent].append((pk, name))
    indexes = {collection.root.pk: 0}
    waiting = [(0, *child) for child in reversed(children[collection.root.pk])]
    while waiting:
        parent, pk, name = waiting.pop()
        indexes[pk] = len(topics)
        topics.append(Topic(parent=parent, labels=dict.fromkeys(LABELLERS, Label(name))))
        waiting += [(indexes[pk], *child) for child in reversed(children[pk])]

    documents = Document.objects.visible_to(user).filter(collection=collection)
    made: dict[tuple[int, int], list[str]] = {}
    in_dossiers = documents.exclude(dossier=None).order_by(F("modified").desc(nulls_last=True), "pk")
    for pk, folder, dossier, name in in_dossiers.values_list("pk", "folder", "dossier", "dossier__name"):
        if (folder, dossier) not in made:
            topics[indexes.get(folder, 0)].dossiers.append(made.setdefault((folder, dossier), []))
            outline.dossier_names[str(pk)] = name
        made[folder, dossier].append(str(pk))
    loose = documents.filter(dossier=None).order_by(Lower("title"), "pk")
    for pk, folder in loose.values_list("pk", "folder").iterator(20_000):
        topics[indexes.get(folder, 0)].dossiers.append([str(pk)])
    return outline


def _named_root(collection: Collection) -> Tree:
    return Tree([Topic(labels=dict.fromkeys(LABELLERS, Label(collection.name)))])
