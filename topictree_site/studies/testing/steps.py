"""Recording what a participant clicks. A step says where they want to be, so repeating it changes nothing."""

import re
from typing import NamedTuple

from topictree_site.browse.levels import PAGE_ROWS
from topictree_site.library.models import Document
from topictree_site.studies.models import Action, Attempt, Outcome, Step
from topictree_site.studies.testing.reading import FrozenView
from topictree_site.studies.testing.taking_part import Session

_KEY = re.compile(r"(?:f([0-9]{1,9})|([sd])([0-9]{1,18})|m([0-9]{1,9})-([0-9]{1,9}))")


class Place(NamedTuple):
    """A folder, or a dossier or document in it."""

    folder: int
    entry: int | None = None


class Walk:
    """One running attempt. Only one way down the tree is open at a time, so leaving it is a backtrack."""

    def __init__(self, session: Session, attempt: Attempt) -> None:
        self.session, self.attempt = session, attempt
        self.view = FrozenView(attempt.tree, session.user)
        self.wrong_pick: Document | None = None

    def click(self, key: str, *, close: bool = False) -> None:
        """`key` is a row's; one that the participant cannot see is ignored."""
        if not (match := _KEY.fullmatch(key)):
            return
        folder, kind, document, paged, shown = match.groups()
        if folder and self.view.folders(number__in=[int(folder)]):
            self._toggle(Place(int(folder)), None, close)
        elif paged:
            self._show_more(int(paged), int(shown))
        elif document and (found := self.view.documents.filter(document=int(document)).first()):
            place = Place(found.folder, found.entry)
            if kind == "d":
                self._pick(place, found.document)
            else:
                self._toggle(place, found.document_id, close)

    def _toggle(self, place: Place, document: int | None, close: bool) -> None:
        way = self._way_to(place)
        is_open = self._here[: len(way)] == way
        if close and is_open:
            self._record(Action.CLOSE, place, document, goes_back=True)
            self._move_to(way[-2])
        elif not close and not is_open:
            target = self.session.place_of(self.attempt)
            on_course = bool(target and place in self._way_to(Place(target.folder, target.entry)))
            self._record(Action.OPEN, place, document, goes_back=self._here[-1] not in way, on_course=on_course)
            self._move_to(place)

    def _pick(self, place: Place, document: Document) -> None:
        if document.pk == self.attempt.target.document_id:
            goes_back = self._here[-1] not in self._way_to(place)
            self._record(Action.PICK, place, document.pk, goes_back=goes_back, on_course=True)
            self.session.end(self.attempt, Outcome.FOUND)
            return
        self.wrong_pick, last = document, self.attempt.steps.last()
        if not last or (last.action, last.document_id) != (Action.PICK, document.pk):
            self._record(Action.PICK, place, document.pk)

    def _show_more(self, folder: int, shown: int) -> None:
        rows_shown = self.attempt.rows_shown
        if Place(folder) in self._here and shown == rows_shown.get(str(folder), PAGE_ROWS):
            rows_shown[str(folder)] = shown + PAGE_ROWS
            self.attempt.save(update_fields=["rows_shown"])
            self._record(Action.MORE, Place(folder), None)

    def _record(
        self, action: Action, place: Place, document: int | None, *, goes_back: bool = False, on_course: bool = False
    ) -> None:
        # Climbing several levels by closing one folder after another is one retreat.
        last = self.attempt.steps.last() if goes_back else None
        Step.objects.create(
            attempt=self.attempt,
            seconds=self.session.elapsed(self.attempt),
            action=action,
            folder=place.folder,
            entry=place.entry,
            document_id=document,
            is_backtrack=goes_back and not (last and last.action == Action.CLOSE),
            is_on_course=on_course,
        )

    def _move_to(self, place: Place) -> None:
        self.attempt.folder, self.attempt.entry = place
        self.attempt.save(update_fields=["folder", "entry"])

    @property
    def _here(self) -> list[Place]:
        return self._way_to(Place(self.attempt.folder, self.attempt.entry))

    def _way_to(self, place: Place) -> list[Place]:
        folders = [Place(folder) for folder in self.attempt.tree.trail(place.folder)]
        return folders if place.entry is None else [*folders, place]
