"""How a tree bears change: filing a held-back tenth, and rebuilding after 5% were added."""

import random
from copy import deepcopy
from statistics import geometric_mean

from benchmarks.corpora import FOUR, find_times, print_row, read_corpus, resources_of
from clustering.builder import build_tree
from clustering.changes import compare_trees
from clustering.filing import Filer
from clustering.formats import as_json
from clustering.resources import Resource
from clustering.settings import TreeSettings
from clustering.tree import Tree

SEEDS = (0, 1, 2)


def filed(tree: Tree, resources: list[Resource]) -> Tree:
    tree, children = deepcopy(tree), tree.children()
    for resource in resources:
        filer, topic = Filer(resource, TreeSettings()), 0
        while (index := filer.choose([tree.topics[child].profile for child in children[topic]]).index) is not None:
            topic = children[topic][index]
        tree.topics[topic].dossiers.append([resource.key])
    return tree


def stayed(old: Tree, new: Tree) -> float:
    """The share of the old documents whose top-level topic is still the same one."""
    before, after, continues = old.top_level(), new.top_level(), compare_trees(old, new).kept
    return sum(continues.get(after[key]) == top for key, top in before.items()) / len(before)


def main() -> None:
    print_row("corpus", "built whole", "a tenth filed", "rebuilt calmly", "stayed (worst)", "afresh", heading=True)
    for name in FOUR:
        records = read_corpus(name)
        resources, trees, calm, afresh = resources_of(records), [], [], []
        for seed in SEEDS:
            random.Random(seed).shuffle(resources)
            tenth, twentieth = len(resources) // 10, len(resources) // 21
            whole, old = build_tree(resources, TreeSettings(seed=seed)), build_tree(resources[twentieth:])
            rebuilt = build_tree(resources, previous=old)
            trees += [whole, filed(build_tree(resources[tenth:]), resources[:tenth]), rebuilt]
            calm.append(stayed(old, rebuilt))
            afresh.append(stayed(old, whole))
        seconds = [figures["mean_s"] for figures in find_times(records, [as_json(tree, "se") for tree in trees])]
        whole_s, *others = (geometric_mean(seconds[kind::3]) for kind in range(3))
        changes = (f"{s:.1f} s ({s / whole_s - 1:+.0%})" for s in others)
        print_row(name, f"{whole_s:.1f} s", *changes, f"{min(calm):.1%}", f"{min(afresh):.1%}")


if __name__ == "__main__":
    main()
