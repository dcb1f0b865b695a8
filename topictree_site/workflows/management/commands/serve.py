import signal
import socket
import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.utils.translation import gettext as _

from topictree_site.jobs.progress import JobFailed
from topictree_site.library.errors import Refused
from topictree_site.library.locks import site_lock
from topictree_site.workflows.first_start import load_demo, load_source, wants_demo
from topictree_site.workflows.people import admin_to_invite, invitation_path
from topictree_site.workflows.serving import companions, listen, stop_with, web_server

LOOPBACK = "127.0.0.1"


class Command(BaseCommand):
    help = "Run the site and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; default: this machine only")
        parser.add_argument("--source", help="first import this, and build its trees if it has none")
        parser.add_argument("--demo", action="store_true", help="on an empty site, first load the demo")
        parser.add_argument("--socket", type=int, help=SUPPRESS)
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if options["parent"]:  # one of the further web processes
            stop_with(options["parent"])
            web_server(socket.socket(fileno=options["socket"])).run()
            return
        listener = self._listen(options["host"], options["port"])
        server = web_server(listener)
        try:
            self._load(options["source"], options["demo"])
        except (Refused, JobFailed) as error:
            raise CommandError(error) from error
        with companions(listener):
            self._welcome(settings.SITE_URL or f"http://{LOOPBACK}:{listener.getsockname()[1]}")
            connection.close()  # each thread of the server has its own
            server.run()  # returns on Ctrl-C and SIGTERM

    def _listen(self, host: str, port: int) -> socket.socket:
        if not 0 <= port <= 65535:
            raise CommandError(_("The port must be a number from 0 to 65535."))
        if host not in (LOOPBACK, "localhost") and not settings.SITE_URL:
            raise CommandError(_("To serve other machines, set TOPICTREE_URL to the address that they will use."))
        try:
            return listen(host, port)
        except OSError as error:
            message = _("Cannot listen on %(host)s:%(port)d: %(cause)s. Choose another port with --port.")
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise CommandError(message % {"host": host, "port": port, "cause": cause}) from error

    def _load(self, source: str | None, demo: bool) -> None:
        if source:
            print(_("Importing %(source)s and building its trees…") % {"source": source}, file=sys.stderr)
            load_source(source)
        elif demo and wants_demo():
            print(_("Loading the demo and building its trees…"), file=sys.stderr)
            load_demo()

    def _welcome(self, address: str) -> None:
        lines = [_("Topictree is running at %(address)s/ (Ctrl-C stops it).") % {"address": address}]
        with site_lock("first-admin"):  # several machines may start together
            admin = admin_to_invite()
        if admin:
            lines.append(_("To sign in as “%(name)s”, choose a password at") % {"name": admin.username})
            lines.append(f"  {address}{invitation_path(admin)}")
        else:
            lines.append(_("Lost your password? `topictree invite NAME` prints a link to choose another."))
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
