"""Labels topics again once documents have left them.

Stale words are withheld in the transaction that takes the documents away. New labels take longer,
and are made outside any transaction.
"""

from collections.abc import Callable, Collection, Iterable, Iterator

import orjson
from django.db.models.functions import Coalesce

from clustering.builder import relabel
from clustering.resources import Resource
from clustering.settings import Corrections
from clustering.text import words
from clustering.tree import Topic, Tree
from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.bulk import locked, to_json, update_rows
from topictree_site.trees.families import Family, name_words, readership_size, stale_families
from topictree_site.trees.loading import Corpus, StoredTree, load_corpora, load_trees, resources_by_id
from topictree_site.trees.models import Build, Facet, FacetQuerySet, Placement
from topictree_site.trees.writing import FACETS_A_TRANSACTION, WORD_COLUMNS, words_of

# So many topics of a live build keep a name meanwhile, if this many of its documents show it.
NAMES_CHECKED = 12
WITNESSES = 100
ROUNDS = 2

_NO_WORDS = ("{}", "[]", "{}")

Rows = Iterator[tuple[object, ...]]


def withhold_stale_words(build: Build, readerships: Collection[int]) -> None:
    """Call it while `locked`, once the documents have left."""
    for batch in batches(readerships):
        stale = Facet.objects.of(build).filter(stale=True, readership__in=batch)
        shown = stale.filter(count__gt=0, topic__parent__isnull=False).select_related("topic")
        largest = shown.defer("profile").order_by("-count")[: NAMES_CHECKED if build.is_live else 0]
        kept = [(to_json(_attested_labels(facet)), facet.pk) for facet in largest]
        stale.update(withheld_labels=Coalesce("withheld_labels", "labels"), labels={}, explanation=[], profile={})
        update_rows(Facet, ["labels"], kept)


def stale_size(build: Build) -> int | None:
    """At most how many documents must be read to label a build again; None if it needs no labels."""
    sizes = [readership_size(build, readership) for readership in _stale_readerships(build)]
    return sum(sizes) if sizes else None


def refresh_labels(build: Build, checkpoint: Callable[[], None] = lambda: None, rounds: int = ROUNDS) -> bool:
    """Labels the stale topics from their present documents. False if edits keep making more of them."""
    for _round in range(rounds):
        readerships = _stale_readerships(build)
        if not readerships or not (current := Build.objects.whole().filter(pk=build.pk).first()):
            return True
        for rows in (rows for readership in readerships for rows in _new_words(current, readership)):
            checkpoint()
            if not _save(current, rows):
                break
        else:
            Build.objects.filter(pk=build.pk, revision=current.revision).update(bans_changed=False)
    return not _stale_readerships(build)


def labelled(build: Build, tree: Tree, resources: list[Resource], taken_words: Iterable[str] = ()) -> Tree:
    corrections = Corrections(banned_words=[*build.banned_words, *taken_words])
    return relabel(tree, resources, build.tree_settings, corrections=corrections)


def _save(build: Build, rows: Rows) -> bool:
    """False if documents have left meanwhile, so that the work must be done again."""
    for batch in batches(rows, FACETS_A_TRANSACTION):
        with bulk_turn(), locked(build.collection_id):
            if not Build.objects.filter(pk=build.pk, revision=build.revision).exists():
                return False
            update_rows(Facet, [*WORD_COLUMNS, "withheld_labels", "stale", "turnover"], batch)
    return True


def _new_words(build: Build, readership: int) -> list[Rows]:
    """The work is done as each part is read."""
    families = None if build.bans_changed else stale_families(build, readership)
    return [_for_family(build, family) for family in families] if families else [_for_readership(build, readership)]


def _for_readership(build: Build, readership: int) -> Rows:
    facets = Facet.objects.of(build).filter(readership=readership)
    stale = set(facets.filter(stale=True).values_list("topic", flat=True))
    stored = load_trees(build, [readership]).get(readership, StoredTree())
    corpus = load_corpora(Document.objects.filter(readership=readership)).get(readership, Corpus())
    tree, ids = (stored.tree, stored.ids) if build.bans_changed else _opened_at(stored, stale)
    relabelled = labelled(build, tree, corpus.resources)
    spared = [] if build.bans_changed else _spare_bystanders(tree, relabelled, [pk in stale for pk in ids])
    fresh = dict(zip(ids, words_of(relabelled), strict=True))
    fresh |= dict.fromkeys(stored.roots, fresh[ids[0]])
    for index in spared:
        del fresh[ids[index]]
    yield from _changed_rows(facets, stale, fresh)


def _for_family(build: Build, family: Family) -> Rows:
    facets = Facet.objects.filter(readership=family.readership)
    stale = set(facets.filter(family.topics, stale=True).values_list("topic", flat=True))
    tree, ids = _opened_at(family.load(), stale)
    resources = list(resources_by_id(int(key) for key, _topic in tree.placements()).values())
    is_stale, taken = [pk in stale for pk in ids], family.words_above()
    siblings = {index for index in tree.children()[0] if not is_stale[index]}
    relabelled = labelled(build, tree, resources, taken)
    if not siblings <= set(_spare_bystanders(tree, relabelled, is_stale)):
        # A new name is a sibling's, and a sibling cannot be labelled again from its sample.
        taken += name_words(tree.topics[index].labels for index in siblings)
        relabelled = labelled(build, tree, resources, taken)
    spared = siblings.union(_spare_bystanders(tree, relabelled, is_stale))
    for topic in relabelled.topics:
        topic.profile = family.rescaled(topic.profile)
    worded = enumerate(zip(ids, words_of(relabelled), strict=True))
    yield from _changed_rows(facets, stale, {pk: new for index, (pk, new) in worded if index and index not in spared})


def _changed_rows(facets: FacetQuerySet, stale: set[int], fresh: dict[int, tuple[str, str, str]]) -> Rows:
    # The root comes last: it stays stale, and so asks for the rest, if this is interrupted.
    for batch in batches(sorted(stale | fresh.keys(), reverse=True)):
        rows = facets.filter(topic__in=batch).order_by("-topic")
        for pk, topic, count, *old in rows.values_list("pk", "topic", "count", "labels", "explanation"):
            if count and topic not in fresh:  # filled meanwhile; the next round labels it
                continue
            new = fresh.get(topic, _NO_WORDS)
            if topic in stale or old != [orjson.loads(value) for value in new[:2]]:
                yield *new, None, False, 0, pk


def _opened_at(stored: StoredTree, stale: set[int]) -> tuple[Tree, list[int]]:
    """The stale topics, those above them and all their siblings. Each takes in what lies deeper."""
    topics = stored.tree.topics
    is_open = [index == 0 or pk in stale for index, pk in enumerate(stored.ids)]
    for index in range(len(topics) - 1, 0, -1):
        is_open[topics[index].parent] |= is_open[index]
    tree, ids, holders = Tree([Topic(dossiers=list(topics[0].dossiers))]), stored.ids[:1], [0]
    for topic, pk in zip(topics[1:], stored.ids[1:], strict=True):
        holder = holders[topic.parent]
        if is_open[topic.parent]:
            tree.topics.append(Topic(parent=holder, labels=topic.labels))
            holder = len(ids)
            ids.append(pk)
        tree.topics[holder].dossiers += topic.dossiers
        holders.append(holder)
    return tree, ids


def _spare_bystanders(old: Tree, new: Tree, is_stale: list[bool]) -> list[int]:
    """Gives topics that are not stale their old labels back, on levels where no new name clashes with one."""

    def names(tree: Tree, indexes: Iterable[int]) -> set[tuple[str, str]]:
        labels = (item for index in indexes for item in tree.topics[index].labels.items())
        return {(labeller, label.name.casefold()) for labeller, label in labels}

    spared = []
    for parent, children in enumerate(old.children()):
        renamed = [index for index in (parent, *children) if index and is_stale[index]]
        others = [index for index in children if not is_stale[index]]
        if not (names(new, renamed) - names(old, renamed)) & names(old, others):
            spared += others
    for index in spared:
        new.topics[index].labels = old.topics[index].labels
    return spared


def _stale_readerships(build: Build) -> list[int]:
    stale = Facet.objects.of(build).filter(stale=True)
    return sorted(set(stale.values_list("readership", flat=True)))


def _attested_labels(facet: Facet) -> dict[str, tuple[str, list[str]]]:
    """What is left of the labels when only the parts that remaining documents contain are kept."""
    placed = Placement.objects.within(facet.topic).filter(readership=facet.readership_id)
    witnesses = placed.order_by("document_id").values_list("document", flat=True)[:WITNESSES]
    texts = [
        " ".join([*resource.texts.values(), *map(" ".join, resource.names.values())]).casefold()
        for resource in resources_by_id(witnesses).values()
    ]

    def is_attested(part: str) -> bool:
        wanted = set(words(part.casefold()))
        likely = (text for text in texts if all(word in text for word in wanted))
        return bool(wanted) and any(wanted <= set(words(text)) for text in likely)

    return {
        labeller: (parts[0], parts[1:])
        for labeller, (name, terms) in facet.labels.items()
        if (parts := list(filter(is_attested, [name, *terms])))
    }
