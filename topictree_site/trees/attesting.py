"""Whether documents still have the words that a name was made from."""

from collections.abc import Iterable
from itertools import compress

from topictree_site.library.models import DocumentQuerySet
from topictree_site.library.search.finding import count_matches
from topictree_site.library.search.query import Query


def unattested(phrases: Iterable[str], witnesses: DocumentQuerySet) -> set[str]:
    """Those of the phrases that a search finds in none of these documents."""
    questions = {phrase: clauses for phrase in phrases if (clauses := Query(text=phrase).text_clauses())}
    return questions.keys() - compress(questions, count_matches(witnesses, list(questions.values()), 1))
