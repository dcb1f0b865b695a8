"""The stamps of the files that were read to their end, by which an import knows those that are unchanged."""

from collections.abc import Iterable

from django.db import connection

from topictree_site.library.batches import batches
from topictree_site.library.paths import line_down_to
from topictree_site.trees.bulk import execute_many
from topictree_site.workflows.importing.models import SourceFile

_TABLE = SourceFile._meta.db_table
_RECALL = f"SELECT path_digest, stamp FROM {_TABLE} WHERE source_id = %s AND path_digest IN"
_REMEMBER = f"""
    INSERT INTO {_TABLE} (source_id, path_digest, stamp) VALUES (%s, %s, %s)
    ON CONFLICT (source_id, path_digest) DO UPDATE SET stamp = excluded.stamp"""


def recall_stamps(source_id: int, digests: list[str]) -> list[tuple[str, str]]:
    # The ORM would take longer over so many values than the database does.
    marks = ", ".join(["%s"] * len(digests))
    with connection.cursor() as cursor:
        cursor.execute(f"{_RECALL} ({marks})", [source_id, *digests])
        return cursor.fetchall()


def remember_files(source_id: int, files: Iterable[tuple[str, str]]) -> None:
    """Each file is a path and a stamp."""
    execute_many(_REMEMBER, [(source_id, SourceFile.digest_of(path), stamp) for path, stamp in files])


def forget_files(source_id: int, keys: Iterable[str]) -> None:
    """Makes sure that the files with these documents are read when they are next seen."""
    for digests in batches(map(SourceFile.digest_of, {path for key in keys for path in line_down_to(key)})):
        SourceFile.objects.filter(source=source_id, path_digest__in=digests).delete()
