"""For apps above the workflows. Kept apart, so that listening does not load the builder."""

from django.dispatch import Signal

# Sent inside the transaction that changes documents, with collection_id, document_ids (None for any) and edited.
documents_did_change = Signal()
