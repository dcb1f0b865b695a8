"""Making, finding and revoking tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.api.models import Token
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import User
from topictree_site.library.names import clean_name
from topictree_site.throttling.bookkeeping import unless_busy

PREFIX = "topictree_"  # so that a secret which has strayed into a repository can be searched for
_USE_NOTED_EVERY = timedelta(minutes=5)


@transaction.atomic
def make_token(user: User, name: str, *, may_write: bool = False, days: int | None = None) -> str:
    """Gives the secret, which cannot be had again."""
    name = clean_name(name, Token)
    if user.api_tokens.filter(name=name).exists():
        raise Refused(_("You already have a token called “%(name)s”.") % {"name": name})
    secret = PREFIX + secrets.token_hex(24)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = user.api_tokens.create(
        name=name, digest=_digest(secret), ending=secret[-4:], may_write=may_write, expires_at=expires_at
    )
    log.record(user, gettext_noop("Made an API token"), token)
    return secret


@transaction.atomic
def revoke_token(user: User, token: Token) -> None:
    log.record(user, gettext_noop("Revoked an API token"), token, token.user.username)
    token.delete()


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(digest=_digest(secret.strip())).first()


def note_use(token: Token) -> None:
    now = timezone.now()
    if not token.used_at or now - token.used_at > _USE_NOTED_EVERY:
        with unless_busy():
            Token.objects.filter(pk=token.pk).update(used_at=now)


def _digest(secret: str) -> str:
    """192 random bits cannot be guessed, so a quick hash without salt is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
