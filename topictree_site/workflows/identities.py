"""People who sign in at an OpenID Connect provider, and the groups and roles that it gives them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from itertools import count
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import Identity, User
from topictree_site.workflows.people import group_named, standing_of, uses_provider

# We hear from the provider only at a sign-in, so these are the longest that a removal there goes unnoticed.
SESSION_LASTS = timedelta(hours=10)
TOKENS_LAST = timedelta(days=14)


class Claims(NamedTuple):
    """What the provider says of somebody."""

    issuer: str
    subject: str
    username: str = ""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    is_email_verified: bool = False
    groups: frozenset[str] = frozenset()


def read_claims(id_token: Mapping[str, Any], userinfo: Mapping[str, Any]) -> Claims:
    """Providers differ in which of the two has what."""
    subject = id_token.get("sub")
    if not (subject and isinstance(subject, str) and userinfo.get("sub", subject) == subject):
        raise Refused(_("The provider did not say clearly who you are."))
    said = {**id_token, **userinfo}
    with_email = userinfo if userinfo.get("email") else id_token
    return Claims(
        issuer=id_token["iss"],
        subject=subject,
        username=_text(said.get("preferred_username")),
        first_name=_text(said.get("given_name") or (not said.get("family_name") and said.get("name"))),
        last_name=_text(said.get("family_name")),
        email=_address(with_email.get("email")),
        is_email_verified=with_email.get("email_verified") in (True, "true"),
        groups=_groups(said),
    )


@transaction.atomic
def person_for(claims: Claims) -> User:
    """Their account, made if need be and brought into line with the provider. Raises Refused."""
    identity = Identity.objects.select_for_update().filter(issuer=claims.issuer, subject=claims.subject).first()
    person = identity.user if identity else _local_account(claims) or _new_person(claims)
    if not person.is_active:
        raise Refused(_("Your account is blocked. Ask an admin."))
    if identity is None:
        log.record(None, gettext_noop("Connected a person to the sign-in provider"), person.username, claims.subject)
        keys = {"issuer": claims.issuer, "subject": claims.subject}
        identity = Identity.objects.update_or_create(user=person, defaults=keys)[0]
    before = standing_of(person)
    _follow_provider(person, identity, claims)
    if (after := standing_of(person)) != before:
        log.record(None, gettext_noop("The sign-in provider changed a person"), person.username, after)
    return person


def is_vouched_for(person: User) -> bool:
    """False once the provider may have removed them without our hearing of it."""
    is_recent = person.last_login is not None and timezone.now() - person.last_login < TOKENS_LAST
    return is_recent or not uses_provider(person)


def mapped_groups() -> dict[str, set[str]]:
    """Ours, each with the provider's groups that lead into it."""
    mapping = defaultdict(set)
    for entry in _listed(settings.OIDC_GROUPS):
        theirs, _equals, ours = entry.rpartition("=")  # theirs may be a directory's "cn=staff,ou=groups"
        mapping[ours.strip()].add(theirs.strip() or ours.strip())
    return mapping


def _follow_provider(person: User, identity: Identity, claims: Claims) -> None:
    """Groups and roles that the settings do not name are left to the admins."""
    ours = [(group_named(name).pk, theirs) for name, theirs in mapped_groups().items()]
    given = {pk for pk, theirs in ours if theirs & claims.groups}
    person.groups.remove(*{*identity.group_ids, *(pk for pk, _theirs in ours)} - given)
    person.groups.add(*given)
    identity.group_ids = sorted(given)
    identity.save()
    if admins := _listed(settings.OIDC_ADMINS):
        person.is_superuser = bool(admins & claims.groups)
    if editors := _listed(settings.OIDC_EDITORS):
        person.may_edit = bool(editors & claims.groups)
    if claims.first_name or claims.last_name:
        person.first_name, person.last_name = claims.first_name, claims.last_name
    if claims.is_email_verified:
        person.email = claims.email
    if person.has_usable_password():  # it would outlast their removal at the provider
        person.set_unusable_password()
    person.save()


def _local_account(claims: Claims) -> User | None:
    """Only a verified address finds one. An admin's is never given away, so that one way in needs no provider."""
    if not (claims.is_email_verified and claims.email):
        return None
    found = list(User.objects.filter(email__iexact=claims.email).exclude(identity__issuer=claims.issuer)[:2])
    return found[0] if len(found) == 1 and not found[0].is_admin else None


def _new_person(claims: Claims) -> User:
    known = set().union(*mapped_groups().values(), _listed(settings.OIDC_EDITORS))
    if known and claims.groups.isdisjoint(known | _listed(settings.OIDC_ADMINS)):
        raise Refused(_("You are in none of the groups that may use this site. Ask an admin."))
    wanted = unicodedata.normalize("NFKC", claims.username or claims.email or claims.subject)
    wanted = re.sub(r"[^\w.@+-]+", "-", wanted)[:140]
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return User.objects.create_user(next(n for n in names if not User.objects.filter(username__iexact=n).exists()))


def _listed(setting: str) -> set[str]:
    return {entry.strip() for entry in setting.split(";")} - {""}


def _groups(said: Mapping[str, Any]) -> frozenset[str]:
    """Without the claim there are none: providers leave out an empty list."""
    found: Any = said.get(settings.OIDC_GROUPS_CLAIM)
    if found is None:
        found = said
        for name in settings.OIDC_GROUPS_CLAIM.split("."):  # such as Keycloak's "realm_access.roles"
            found = found.get(name) if isinstance(found, dict) else None
    names = found if isinstance(found, list | dict) else [found]
    return frozenset(name for name in names if isinstance(name, str))


def _text(value: object) -> str:
    return "".join(filter(str.isprintable, value)).strip()[:150] if isinstance(value, str) else ""


def _address(value: object) -> str:
    """Only ASCII: with case ignored, some other letters would match those of somebody else's address."""
    if not (isinstance(value, str) and value.isascii() and len(value) <= 254):
        return ""
    try:
        validate_email(value)
    except ValidationError:
        return ""
    return value
