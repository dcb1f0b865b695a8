"""What the builder and the search need of a record. It runs in child processes, and so loads no Django."""

from typing import NamedTuple

from clustering.resources import analyse
from topictree_site.library.search.index import IndexRows, index_rows
from topictree_site.library.search.terms import field_terms
from topictree_site.readers.record import Record


class Analysis(NamedTuple):
    resource: bytes  # `Resource.dumps()`
    language: str
    index_rows: IndexRows


def analyse_record(vendor: str, record: Record) -> Analysis:
    """`vendor` is the kind of database."""
    attributes = record.attributes()
    resource = analyse("", attributes, record.modified, record.filename)
    fields = field_terms(resource.language, attributes, record.filename)
    return Analysis(resource.dumps(), resource.language, index_rows(vendor, fields))


def analyse_batch(vendor: str, batch: tuple[int, list[Record]]) -> list[Analysis]:
    return [analyse_record(vendor, record) for record in batch[1]]
