from django.utils import timezone

from topictree_site.jobs.periodic import periodic
from topictree_site.websearch.models import KEPT_FOR, Search


@periodic(seconds=3600)
def forget_old_searches() -> None:
    Search.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
