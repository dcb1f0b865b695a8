from django.db import models


class Discard(models.Model):
    """A stored file to delete, unless a document has it by then. See `library.originals`."""

    name = models.CharField(max_length=200, db_index=True)  # in the storage
    due_at = models.DateTimeField(db_index=True)
