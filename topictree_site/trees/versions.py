"""Finds the dossier in which a new document's earlier version lies."""

from typing import NamedTuple

from clustering.dossiers import find_version
from clustering.resources import Resource
from topictree_site.library.search.finding import fetch
from topictree_site.library.search.index import backend
from topictree_site.library.search.terms import Clause, terms
from topictree_site.trees.loading import resource_of
from topictree_site.trees.models import Build

# The index is asked for the title, and for several groups of the longest words in the text's opening.
# Those are rare, and an edit seldom touches every group.
WORD_GROUPS, WORDS_A_GROUP = 4, 3
HITS_A_QUESTION = 8
NEIGHBOURS = 30
OPENING_CHARACTERS = 10_000

# Given a join, PostgreSQL would walk through all documents in the order of their ids.
_HITS = """
    SELECT * FROM (
        SELECT m.id FROM ({}) m
        WHERE (SELECT readership_id FROM library_document WHERE id = m.id) = %s AND m.id <> %s
        ORDER BY m.id DESC LIMIT %s) hits"""
_NEIGHBOURS = """
    SELECT * FROM (
        SELECT document_id AS id FROM trees_placement
        WHERE topic_id = %s AND readership_id = %s ORDER BY dossier DESC LIMIT %s) neighbours"""
_CANDIDATES = """
    SELECT c.id, COALESCE(p.home_topic, p.topic_id), COALESCE(p.home_dossier, p.dossier), t.analysis
    FROM ({}) c
    LEFT JOIN trees_placement p ON p.document_id = c.id AND p.build_id = %s AND p.readership_id = %s
    LEFT JOIN library_documenttext t ON t.document_id = p.document_id"""


class Home(NamedTuple):
    topic: int
    dossier: int


class VersionFinder:
    """Looks among the documents of the same readership only."""

    def __init__(self, build: Build) -> None:
        self.build, self.settings = build, build.tree_settings
        self._unsaved: dict[int, tuple[Resource, Home]] = {}

    def remember(self, resource: Resource, home: Home) -> None:
        """For a document that has its place but is not saved yet."""
        self._unsaved[int(resource.key)] = resource, home

    def forget(self) -> None:
        self._unsaved.clear()

    def find(self, resource: Resource, readership: int, topic: int) -> Home | None:
        selects, parameters = [_NEIGHBOURS], [topic, readership, NEIGHBOURS]
        for clauses in _questions(resource):
            matches, values = backend().matches_nearby(clauses)
            selects.append(_HITS.format(matches))
            parameters += [*values, readership, int(resource.key), HITS_A_QUESTION]
        statement = _CANDIDATES.format(" UNION ".join(selects))
        candidates, homes = [], {}
        for pk, *home, analysis in fetch(statement, [*parameters, self.build.pk, readership]):
            known = (resource_of(pk, analysis), Home(*home)) if home[0] else self._unsaved.get(pk)
            if known:
                candidates.append(known[0])
                homes[known[0].key] = known[1]
        key = find_version(resource, candidates, self.settings) if candidates else None
        return homes[key] if key else None


def _questions(resource: Resource) -> list[list[Clause]]:
    def having(words: list[str], field: str) -> list[Clause]:
        return [Clause([[term]], field) for term in terms(" ".join(words), resource.language)]

    title = [word for word in resource.texts.get("title", "").split() if word.isalpha()]
    content = {
        word for word in resource.texts.get("content", "")[:OPENING_CHARACTERS].lower().split() if word.isalpha()
    }
    longest = sorted(content, key=lambda word: (-len(word), word))[: WORD_GROUPS * WORDS_A_GROUP]
    groups = [longest[at : at + WORDS_A_GROUP] for at in range(0, len(longest), WORDS_A_GROUP)]
    questions = [having(title[:8], "title"), *(having(group, "content") for group in groups)]
    return list(filter(None, questions))
