"""New labels for the folders of a frozen tree that documents have left. All other labels stay."""

from collections import defaultdict

from django.utils.translation import gettext as _

from clustering.builder import relabel
from clustering.settings import Corrections, TreeSettings
from clustering.tree import Label, Topic, Tree
from topictree_site.browse.forest import labeller_of
from topictree_site.jobs.progress import Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library.readerships import Readerships
from topictree_site.studies.models import IN_THE_BIN, FrozenFolder, FrozenTree
from topictree_site.trees.bulk import locked, to_json, update_rows
from topictree_site.trees.loading import resources_by_id


def start_labelling(collection_id: int) -> None:
    if _next_stale(collection_id):
        title, lock = _("Updating the studies’ trees"), f"studies:{collection_id}"
        enqueue(label_again, {"collection_id": collection_id}, title=title, lock=lock, collection_id=collection_id)


def label_again(progress: Progress, collection_id: int) -> None:
    """The job."""
    while stale := _next_stale(collection_id):
        progress(_("Labelling"), 0)
        tree, readership = stale.tree, stale.readership
        labels = _fresh_labels(tree, readership, collection_id)
        with locked(collection_id):
            if FrozenTree.objects.filter(pk=tree.pk, revision=tree.revision).exists():
                waiting = tree.folders.filter(stale=True, readership=readership).values_list("pk", "number")
                rows = [(labels[number].name, to_json(labels[number].terms), False, pk) for pk, number in waiting]
                update_rows(FrozenFolder, ["name", "terms", "stale"], rows)


def _next_stale(collection_id: int) -> FrozenFolder | None:
    stale = FrozenFolder.objects.filter(stale=True, tree__is_whole=True, tree__study__collection=collection_id)
    return stale.select_related("tree").order_by("-tree").first()


def _fresh_labels(tree: FrozenTree, readership: int, collection_id: int) -> list[Label]:
    """From the documents of this readership alone. The old labels go in too, so that those that still hold stay."""
    labeller, readerships = labeller_of(tree.kind), Readerships(collection_id)
    topics = [Topic(parent) for parent in tree.parents]
    for number, name, terms in tree.folders.filter(readership=readership).values_list("number", "name", "terms"):
        topics[number].labels = {labeller: Label(name, tuple(terms))}
    present = tree.documents.exclude(readership=IN_THE_BIN)
    dossiers = defaultdict(list)
    for first, now in list(present.values_list("first_readership", "readership").distinct()):
        if readerships.narrowest(first, now) == readership:
            members = present.filter(first_readership=first, readership=now)
            for folder, entry, document in members.values_list("folder", "entry", "document"):
                dossiers[folder, entry].append(document)
    for (folder, _entry), documents in dossiers.items():
        topics[folder].dossiers.append(list(map(str, documents)))
    resources = list(resources_by_id(pk for documents in dossiers.values() for pk in documents).values())
    settings, corrections = TreeSettings.from_dict(tree.settings), Corrections(banned_words=tree.banned_words)
    return [
        topic.labels.get(labeller, Label()) for topic in relabel(Tree(topics), resources, settings, corrections).topics
    ]
