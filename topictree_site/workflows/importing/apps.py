from django.apps import AppConfig
from django.db.backends.signals import connection_created

from topictree_site.library.turns import take_turns


class ImportingConfig(AppConfig):
    name = "topictree_site.workflows.importing"

    def ready(self) -> None:
        connection_created.connect(take_turns)
