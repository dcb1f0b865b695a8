"""The trees of a collection that can be compared or tested."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from clustering.tree import LABELLERS
from topictree_site.browse.state import TREE_NAMES
from topictree_site.library.models import Collection
from topictree_site.trees.models import Build

MANUAL = "manual"


@dataclass(frozen=True)
class TreeChoice:
    kind: str  # one of TREE_NAMES
    build: Build | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.build.pk}" if self.build else self.kind

    @property
    def is_live(self) -> bool:
        return not self.build or self.build.is_live

    @property
    def name(self) -> str:
        return tree_name(self.kind, self.build.number if self.build and not self.is_live else None)

    @property
    def description(self) -> str:
        if not self.build:
            return self.name
        method = self.build.method_name
        details = _("%(method)s, live") % {"method": method} if self.is_live else method
        return f"{tree_name(self.kind, self.build.number)} ({details})"


def tree_name(kind: str, build_number: int | None) -> str:
    if build_number is None:
        return str(TREE_NAMES[kind])
    return _("%(tree)s, build %(number)d") % {"tree": TREE_NAMES[kind], "number": build_number}


def tree_choices(collection: Collection) -> dict[str, TreeChoice]:
    """By key: the manual tree, the live trees, then those of earlier builds."""
    choices = [TreeChoice(MANUAL)]
    for build in collection.builds.ready().order_by("-is_live", "topological", "-pk"):
        choices += [TreeChoice(kind, build) for kind in (["topological"] if build.topological else LABELLERS)]
    return {choice.key: choice for choice in choices}
