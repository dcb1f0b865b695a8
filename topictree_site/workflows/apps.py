from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "topictree_site.workflows"

    def ready(self) -> None:
        from topictree_site.workflows import checks  # noqa: F401 (they register themselves)
