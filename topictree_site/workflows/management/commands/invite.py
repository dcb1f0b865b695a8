from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction
from django.utils.translation import gettext as _

from topictree_site.library.errors import Refused
from topictree_site.library.models import Role, User
from topictree_site.workflows.people import group_named, hand_out_link, save_person, uses_provider


class Command(BaseCommand):
    help = "Print a link with which someone chooses a password. A new name makes a new person."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--role", choices=Role.values, help="default for a new person: reader")
        parser.add_argument("--group", action="append", default=[], metavar="NAME", help="made if it does not exist")
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="the site's, if it is not 8000")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["username"]
        person = User.objects.filter(username__iexact=name).first() or User(username=name)
        if uses_provider(person):
            raise CommandError(_("%(name)s signs in at the provider, and gets no password.") % {"name": name})
        person.role = options["role"] or person.role
        try:
            with transaction.atomic():
                groups = [*(person.groups.all() if person.pk else ()), *map(group_named, options["group"])]
                save_person(None, person, groups)
        except Refused as error:
            raise CommandError(error) from error
        self.stdout.write((settings.SITE_URL or f"http://127.0.0.1:{options['port']}") + hand_out_link(None, person))
