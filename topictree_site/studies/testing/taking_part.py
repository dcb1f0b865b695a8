"""A participant's way through a study. The server holds it all, so a request that comes twice changes nothing."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from django.db import transaction
from django.utils import timezone

from topictree_site.library.models import User
from topictree_site.studies.models import Attempt, Design, FrozenDocument, Outcome, Participant, Study
from topictree_site.studies.testing.counterbalancing import plan

_PSEUDONYM_LETTERS = "BCDFGHJKLMNPRSTVWXZ"


@transaction.atomic
def join(study: Study, user: User) -> Participant:
    Study.objects.select_for_update().get(pk=study.pk)
    if participant := study.participants.filter(user=user).first():
        return participant
    seats = dict(study.participants.values_list("seat", "pseudonym"))
    # Drawn at random, because numbers in order would tell who came when.
    pseudonyms = (f"{secrets.choice(_PSEUDONYM_LETTERS)}{100 + secrets.randbelow(900)}" for _ in count())
    participant = study.participants.create(
        user=user,
        seat=next(seat for seat in count() if seat not in seats),
        pseudonym=next(name for name in pseudonyms if name not in seats.values()),
    )
    trees, targets = list(study.trees.all()), list(study.targets.all())
    tasks = plan(participant.seat, len(trees), len(targets), rotated=study.design == Design.ROTATED)
    Attempt.objects.bulk_create(
        Attempt(participant=participant, position=position, tree=trees[tree], target=targets[target])
        for position, (tree, target) in enumerate(tasks)
    )
    return participant


class Session:
    """A participant's tasks at this moment. Get one from `resume`."""

    def __init__(self, participant: Participant, user: User) -> None:
        self.participant, self.user, self.now = participant, user, timezone.now()
        self.time_limit = 60 * participant.study.minutes
        attempts = list(participant.attempts.select_related("target"))
        targets = FrozenDocument.objects.visible_to(user).filter(
            tree__in={attempt.tree_id for attempt in attempts},
            document__in={attempt.target.document_id for attempt in attempts},
        )
        self._places = {(target.tree_id, target.document_id): target for target in targets}
        self.current: Attempt | None = None
        for attempt in attempts:
            if attempt.outcome:
                continue
            if not self.place_of(attempt):
                self.end(attempt, Outcome.SKIPPED)
            elif self.elapsed(attempt) >= self.time_limit:
                self.end(attempt, Outcome.TIMED_OUT)
            else:
                self.current = attempt
                break
        self.tasks = [a for a in attempts if a.outcome != Outcome.SKIPPED and (a.outcome or self.place_of(a))]

    def place_of(self, attempt: Attempt) -> FrozenDocument | None:
        """Where its target lies; None if the participant may not read it."""
        return self._places.get((attempt.tree_id, attempt.target.document_id or 0))

    def elapsed(self, attempt: Attempt) -> float:
        return (self.now - attempt.started_at).total_seconds() if attempt.started_at else 0.0

    def running(self, position: int) -> Attempt | None:
        """None for a request from a page that shows another task than the one under way."""
        attempt = self.current
        return attempt if attempt and attempt.position == position and attempt.started_at else None

    def start(self, position: int) -> None:
        attempt = self.current
        if attempt and attempt.position == position and not attempt.started_at:
            attempt.started_at = self.now
            attempt.save(update_fields=["started_at"])

    def end(self, attempt: Attempt, outcome: Outcome) -> None:
        attempt.outcome, attempt.seconds = outcome, min(self.elapsed(attempt), self.time_limit)
        attempt.save(update_fields=["outcome", "seconds"])

    def finish(self, comment: str) -> None:
        """A comment from a second tab is added to the first, unless it says the same."""
        if self.current:
            return
        participant = self.participant
        if comment not in participant.comment:
            participant.comment = f"{participant.comment}\n\n{comment}".strip()
        participant.has_finished = True
        participant.save(update_fields=["comment", "has_finished"])


@contextmanager
def resume(study: Study, user: User) -> Iterator[Session | None]:
    """A transaction in which no other request of this participant runs. None if they have not joined."""
    with transaction.atomic():
        participant = study.participants.select_for_update().filter(user=user).first()
        yield Session(participant, user) if participant else None
