"""Everything that the comparison of two trees shows, each part worked out when it is asked for."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from topictree_site.library.models import Collection, User
from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.comparison import effort
from topictree_site.studies.comparison.agreement import Agreement, agreement
from topictree_site.studies.comparison.counts import DISTRIBUTIONS, counts, histogram
from topictree_site.studies.comparison.fixes import Fixes
from topictree_site.studies.comparison.flow import Flow
from topictree_site.studies.comparison.overlap import Overlap
from topictree_site.studies.pictures.bars import Series, histogram_picture, stacked_picture
from topictree_site.studies.pictures.figures import Figure
from topictree_site.studies.pictures.ribbons import flow_picture
from topictree_site.studies.pictures.svg import series_colours
from topictree_site.studies.shapes import load_shape
from topictree_site.studies.wording import number


class Comparison:
    def __init__(self, collection: Collection, left: TreeChoice, right: TreeChoice, user: User) -> None:
        if left.build and not right.build:
            left, right = right, left  # documents flow from the manual folders
        self.collection, self.left, self.right = collection, left, right
        self.shapes = [load_shape(collection, choice, user) for choice in (left, right)]
        self.overlap = Overlap(self.shapes[0], self.shapes[1], user)
        self.names = [left.name, right.name]
        self.colours = series_colours([left.kind, right.kind])
        self.query = urlencode({"left": left.key, "right": right.key})
        self.url = f"{reverse('compare', args=[collection.pk])}?{self.query}"

    def flow_query(self, left_folder: int, right_folder: int) -> str:
        ids = {"from": self.shapes[0].nodes[left_folder].id, "to": self.shapes[1].nodes[right_folder].id}
        return self.query + "".join(f"&{name}={pk}" for name, pk in ids.items() if pk)

    def flow_url(self, left_folder: int, right_folder: int) -> str:
        return f"{self.url.partition('?')[0]}?{self.flow_query(left_folder, right_folder)}#flow"

    @property
    def counts(self) -> list[tuple[str, str, str]]:
        left, right = map(counts, self.shapes)
        return [(name, left[name], right[name]) for name in left]

    @property
    def left_out(self) -> int:
        """The documents that only one of the trees has."""
        return sum(int(shape.direct.sum()) for shape in self.shapes) - 2 * self.overlap.total

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.overlap)

    @cached_property
    def fixes(self) -> Fixes | None:
        return Fixes(self.overlap) if self.right.build and not self.left.build else None

    @cached_property
    def histograms(self) -> list[Figure]:
        figures = []
        for name, distribution in DISTRIBUTIONS.items():
            title, caption, unit = str(distribution.title), str(distribution.meaning), str(distribution.unit)
            bins, sizes = histogram(distribution, self.shapes)
            picture = histogram_picture(title, caption, unit, bins, self._series(sizes.tolist()))
            rows = list(zip(bins, *sizes.tolist(), strict=True))
            figures.append(Figure(name, title, caption, picture, [unit, *self.names], rows))
        return figures

    @cached_property
    def time(self) -> Figure:
        title = _("Estimated time to a document")
        caption = _(
            "For someone who never errs, at %(click)s s a click and %(speed)d words a minute, reading %(words)d words "
            "of each title. Worked out, not measured: it cannot tell whether people understand the names."
        ) % {"click": number(effort.CLICK_SECONDS, 1), "speed": effort.WORDS_A_MINUTE, "words": effort.TITLE_WORDS}
        efforts = [effort.effort(shape) for shape in self.shapes]
        parts = [_("Clicking"), _("Folder names"), _("Titles")]
        picture = stacked_picture(title, caption, parts, self._series([each.parts for each in efforts]))
        measures = [_("Clicks"), _("Words of folder names"), _("Titles read"), _("Estimated seconds")]
        columns = [[round(float(value), 1) for value in (*each, each.seconds)] for each in efforts]
        rows = list(zip(measures, *columns, strict=True))
        return Figure("time", title, caption, picture, [_("Mean"), *self.names], rows)

    def flow_figure(self, flow: Flow, *, linked: bool) -> Figure:
        title = _("Where things went")
        caption = _("Each ribbon is as wide as the number of documents that two folders share.")
        picture = flow_picture(flow, title, caption, self.flow_url if linked else None)
        return Figure("flow", title, caption, picture, [*self.names, _("Documents")], _flow_rows(flow))

    def _series(self, values: list) -> list[Series]:
        return list(map(Series, self.names, self.colours, values))


def _flow_rows(flow: Flow) -> Iterator[tuple[str, str, int]]:
    return ((source.name, target.name, target.size) for source in flow.left for target in flow.destinations(source))
