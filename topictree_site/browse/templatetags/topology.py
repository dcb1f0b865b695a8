"""The topics of the topological tree that a document is near to, besides its own."""

from typing import Any

from django import template

from topictree_site.browse.forest import Forest
from topictree_site.library.models import Document
from topictree_site.trees.loading import resources_by_id
from topictree_site.trees.models import Facet

register = template.Library()


@register.inclusion_tag("browse/parts/near_topics.html")
def near_topics(forest: Forest, document: Document) -> dict[str, Any]:
    """Chosen among the siblings of its topic and of the topics above it."""
    view = forest.view("topological")
    if not view:
        return {}
    # Imported here, so that starting the site does not load the builder.
    from clustering.topological_neighbours import near_topics

    placed = view.placements.filter(build=view.build, document=document)
    ways = [[*ancestors, topic] for topic, ancestors in placed.values_list("topic", "topic__ancestors")]
    if not ways:
        return {}
    facets = Facet.objects.visible_to(forest.user).filter(topic__parent__in=ways[0], count__gt=0)
    profiles = dict(facets.exclude(topic__in=ways[0]).order_by("topic", "count").values_list("topic", "profile"))
    resource = resources_by_id([document.pk])[document.pk]
    nearest = [list(profiles)[i] for i in near_topics(resource, list(profiles.values()), view.build.tree_settings)]
    topics = view.by_id(nearest) if nearest else {}
    return {"near": forest.topic_crumbs([topics[pk] for pk in nearest if pk in topics], "topological")}
