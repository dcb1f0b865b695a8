"""Asks for every URL of the site, with the ids of everything that is stored."""

import io
import re
import zipfile
from contextlib import contextmanager
from itertools import product
from unittest.mock import patch

from django.apps import apps
from django.db import transaction
from django.http import QueryDict
from django.urls import URLResolver, get_resolver, reverse
from django.utils.datastructures import MultiValueDict

from tests.sample import PLANTED
from topictree_site.library.models import Collection, Document, Dossier, Folder
from topictree_site.trees.models import Topic

TREES = ("manual", "se", "dscore", "topological")
# For parameters that are no id of anything. A route that cannot be reversed fails the walk: add its parameter here.
EXAMPLES = {"name": ["flow"], "extension": ["svg", "csv"], "kind": ["misfiled"]}


def routes(resolver=None, prefix="", parameters=()):
    """The name of each route of the URLconf, with the names of its parameters."""
    for entry in (resolver or get_resolver()).url_patterns:
        own = (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from routes(entry, f"{prefix}{entry.namespace}:" if entry.namespace else prefix, own)
        else:
            assert entry.name, f"{entry} needs a name, or it cannot be checked for leaks"
            yield prefix + entry.name, own


class Walk:
    """Make it before anything is hidden or erased, so that it knows what to ask for."""

    def __init__(self):
        secret = Document.objects.filter(folder__name="Egretfolder").order_by("pk")
        self.documents = [secret.first().pk, secret.last().pk, Document.objects.order_by("pk").first().pk]
        self.folders = list(Folder.objects.filter(name__in=["", "Board", "Egretfolder"]).values_list("pk", flat=True))
        self.dossiers = list(Dossier.objects.values_list("pk", flat=True))
        self.collections = list(Collection.objects.values_list("pk", flat=True))
        self.topics = set(Topic.objects.values_list("key", flat=True))

    def leaks(self, client, only=None):
        """By route, the first answer that has planted words in it."""
        self.topics |= set(Topic.objects.values_list("key", flat=True))
        chosen = [route for route in set(routes()) if route[0] != "logout" and (only is None or route[0] in only)]
        return {name: leak for name, parameters in chosen if (leak := self._first_leak(client, name, parameters))}

    def pages(self, client, also):
        """The route, the request and the answer of each GET. `also` has further values for parameters."""
        for name, parameters in sorted(set(routes())):
            for url in self.urls(name, parameters):
                with _parameters_read() as read:
                    response = client.get(url)
                yield name, url, response
                for query in [*self._queries(parameters), *({key: value} for key, value in also.items())]:
                    if read.issuperset(query):
                        yield name, f"{url} {query}", client.get(url, query)

    def urls(self, name, parameters):
        for values in product(*map(self.values, parameters)):
            yield reverse(name, kwargs=dict(zip(parameters, values, strict=True)))

    def _first_leak(self, client, name, parameters):
        for url in self.urls(name, parameters):
            for request, text in self._answers(client, url, parameters):
                if words := [word for word in PLANTED if word in text and word not in request.lower()]:
                    return f"{request}: {words}"
        return None

    def values(self, parameter):
        known = {"collection_id": self.collections, "key": self.topics, "tree": TREES, "document_id": self.documents}
        known |= EXAMPLES
        if parameter in known:
            return known[parameter]
        stored = set()
        for model in apps.get_models():
            names = {field.name for field in model._meta.fields}
            if model.__module__.startswith("topictree_site"):
                column = parameter if parameter in names else "pk" if parameter.endswith(("pk", "_id")) else None
                if column and (column != "pk" or model._meta.pk.name == "id"):
                    stored.update(model._base_manager.order_by("pk").values_list(column, flat=True)[:2])
        if parameter == "pk":
            stored.update(self.documents, self.folders, self.dossiers)
        return [value for value in stored if value and re.fullmatch(r"[\w-]+", str(value))] or [1]

    def _queries(self, parameters):
        yield from ({"q": q} for q in ("her", "heronwatch", "salary"))
        yield from ({"tag": "Project Heronwatch"}, {"author": "Quillfeather"})
        if "collection_id" not in parameters:
            return
        yield from ({"document": pk} for pk in self.documents)
        yield from ({"folder": pk} for pk in self.folders)
        yield from ({"dossier": pk} for pk in self.dossiers)
        if "tree" in parameters:
            keys = [*(f"t{k}" for k in self.topics), *(f"f{k}" for k in self.folders)]
            yield from ({"key": key} for key in [*keys, *(f"c{k}" for k in self.dossiers), "s1", "s2"])
        else:
            yield from ({"topic": key, "tree": tree} for key in self.topics for tree in ("se", "dscore"))
            yield from ({"tree": t, "format": f} for t in TREES[:3] for f in ("json", "xml", "csv", "zip"))

    def _answers(self, client, url, parameters):
        with _parameters_read() as read:
            response = client.get(url)
        yield f"GET {url}", _text(response)
        if response.status_code == 403 or response.headers.get("Location", "").startswith(reverse("login")):
            return
        for query in self._queries(parameters):
            if read.issuperset(query):
                yield f"GET {url} {query}", _text(client.get(url, query))
        subjects = [{"document": self.documents[0]}, {"folder": self.folders[-1]}]
        for data in [{}, *subjects, *({"dossier": pk} for pk in self.dossiers)]:
            with transaction.atomic(), _parameters_read() as read:
                text = _text(client.post(url, data | {"name": "x"}, follow=True))
                transaction.set_rollback(True)
            yield f"POST {url} {data}", text
            if not data and read.isdisjoint(("document", "folder", "dossier")):
                break


@contextmanager
def _parameters_read():
    """Notes which parameters a view looks for, so that no time goes on sending it others."""
    read = set()

    def noting(name):
        def look_up(query, key, *arguments, **options):
            read.add(key)
            return getattr(MultiValueDict, name)(query, key, *arguments, **options)

        return look_up

    with patch.multiple(QueryDict, **{name: noting(name) for name in ("__getitem__", "__contains__", "getlist")}):
        yield read


def _text(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if zipfile.is_zipfile(io.BytesIO(body)):
        archive = zipfile.ZipFile(io.BytesIO(body))
        body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return (str(response.headers) + body.decode(errors="replace")).lower()
