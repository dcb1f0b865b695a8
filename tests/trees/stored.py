from clustering.settings import TreeSettings
from topictree_site.trees.publishing import begin_build, finish_build
from topictree_site.trees.writing import BuildWriter


def store_build(collection, trees, settings=None):
    """Makes these trees live. They are given by readership."""
    build = begin_build(collection.pk, settings or TreeSettings())
    writer = BuildWriter(build)
    for readership, tree in trees.items():
        writer.write(readership, tree)
    finish_build(build)
    return build
