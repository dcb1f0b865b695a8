"""Imports: from a source to stored, indexed and filed documents, with a report."""
