"""For apps above the trees. Kept apart, so that listening does not load the builder."""

from django.dispatch import Signal

# Sent while `locked`, with collection_id, when names that people gave to topics have got other readers.
names_did_move = Signal()
