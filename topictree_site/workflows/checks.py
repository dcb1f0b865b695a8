"""What `topictree check --deploy` looks at, beside Django's own checks."""

from typing import Any

from django.conf import settings
from django.core import checks


@checks.register(checks.Tags.security, deploy=True)
def proxy_is_named(**_: Any) -> list[checks.CheckMessage]:
    if settings.PROXY or not settings.SITE_URL.startswith("https:"):
        return []
    message = "Every client has the proxy's address, so anybody can lock a user name out by guessing its password."
    return [checks.Warning(message, hint="Set TOPICTREE_PROXY to the proxy's address.", id="topictree.W001")]


@checks.register(deploy=True)
def files_are_shared(**_: Any) -> list[checks.CheckMessage]:
    if settings.FILES or not settings.REDIS_URL:
        return []
    message = "The queue is in Redis, but the files are in the data folder, where no other machine finds them."
    return [checks.Warning(message, hint="Set TOPICTREE_FILES to a shared folder or a bucket.", id="topictree.W002")]
