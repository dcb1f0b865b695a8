"""Full-text search over our own stems: FTS5 on SQLite, tsvector on PostgreSQL.

The index knows nothing of access. Every query joins it to the documents that the viewer may read,
so restricting or binning a document needs no change here.
"""

from topictree_site.library.search.index import (
    create_index,
    drop_index,
    index_documents,
    unindex_documents,
)

__all__ = [
    "create_index",
    "drop_index",
    "index_documents",
    "unindex_documents",
]
