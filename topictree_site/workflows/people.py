"""People and groups. Nobody is given a password: each chooses theirs through a link that works once."""

from collections.abc import Iterable, Sequence

from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import GROUP_SEPARATORS
from topictree_site.library.models import Identity, User
from topictree_site.library.names import clean_name


def invitation_path(person: User) -> str:
    """Where to choose a password. It stops working once one is chosen, or after three days."""
    token = default_token_generator.make_token(person)
    return reverse("choose_password", args=[urlsafe_base64_encode(force_bytes(person.pk)), token])


def hand_out_link(user: User | None, person: User) -> str:
    """The same, and logged where the account is in use: whoever has the link can take it over."""
    if person.has_usable_password():
        log.record(user, gettext_noop("Made a link to choose a password"), person.username)
    return invitation_path(person)


def uses_provider(person: User) -> bool:
    """Such people get no password: it would outlast their removal at the provider."""
    return bool(settings.OIDC_ISSUER) and Identity.objects.filter(user=person.pk).exists()


def standing_of(person: User) -> str:
    groups = person.groups.order_by("name")
    return ", ".join([str(person.role.label) if person.is_active else _("Blocked"), *map(str, groups)])


def admin_to_invite() -> User | None:
    """The first admin, made if need be, for as long as no admin can sign in."""
    admins = list(User.objects.filter(is_superuser=True, is_active=True).order_by("pk"))
    if any(admin.has_usable_password() or admin.last_login for admin in admins):
        return None
    if admins:
        return admins[0]
    if User.objects.filter(username__iexact="admin").exists():
        return None  # somebody who is no admin has the name; `topictree invite` is the way in
    return save_person(None, User(username="admin", is_superuser=True))


@transaction.atomic
def save_person(user: User | None, person: User, groups: Iterable[Group] | None = None) -> User:
    is_new = person.pk is None
    if is_new:
        person.set_unusable_password()
    try:
        person.full_clean(validate_unique=False)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from error
    others = User.objects.exclude(pk=person.pk)
    if others.filter(username__iexact=person.username).exists():
        raise Refused(_("The user name “%(name)s” is taken.") % {"name": person.username})
    if not (person.is_admin and person.is_active):
        _keep_an_admin(person)
    person.save()
    if groups is not None:
        person.groups.set(groups)
    action = gettext_noop("Added a person") if is_new else gettext_noop("Changed a person")
    log.record(user, action, person.username, standing_of(person))
    return person


@transaction.atomic
def delete_person(user: User, person: User) -> None:
    _keep_an_admin(person)
    log.record(user, gettext_noop("Deleted a person"), person.username)
    person.delete()


@transaction.atomic
def save_group(user: User | None, group: Group) -> Group:
    group.name = clean_name(group.name, Group)
    if GROUP_SEPARATORS.search(group.name):
        raise Refused(_("A group's name cannot contain a comma, a semicolon or a bar."))
    if _find_group(group.name) not in (None, group):
        raise Refused(_("There is already a group called “%(name)s”.") % {"name": group.name})
    action = gettext_noop("Renamed a group") if group.pk else gettext_noop("Made a group")
    group.save()
    log.record(user, action, group.name)
    return group


@transaction.atomic
def change_members(user: User, group: Group, added: Sequence[User], removed: Sequence[User]) -> None:
    group.user_set.add(*added)
    group.user_set.remove(*removed)
    log.record_each(user, gettext_noop("Added to a group"), (each.username for each in added), group.name)
    log.record_each(user, gettext_noop("Removed from a group"), (each.username for each in removed), group.name)


@transaction.atomic
def delete_group(user: User, group: Group) -> None:
    """What only this group could read is left to admins; nothing opens up."""
    log.record(user, gettext_noop("Deleted a group"), group)
    group.delete()


def group_named(name: str) -> Group:
    return _find_group(name) or save_group(None, Group(name=name))


def _find_group(name: str) -> Group | None:
    return next((group for group in Group.objects.all() if group.name.casefold() == name.casefold()), None)


def _keep_an_admin(leaving: User) -> None:
    admins = User.objects.select_for_update().filter(is_superuser=True, is_active=True)
    able = {admin.pk for admin in admins if admin.has_usable_password() or admin.last_login}
    if able == {leaving.pk}:
        raise Refused(_("This is the only admin who can sign in. Make somebody else an admin first."))
