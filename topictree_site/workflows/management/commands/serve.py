import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.core.wsgi import get_wsgi_application
from django.utils.translation import gettext as _
from waitress import create_server

from topictree_site.jobs.progress import JobFailed
from topictree_site.library.errors import Refused
from topictree_site.workflows.first_start import load_demo, load_source, wants_demo
from topictree_site.workflows.people import admin_to_invite, invitation_path
from topictree_site.workflows.serving import workers

LOOPBACK = "127.0.0.1"
THREADS = 8
LARGEST_REQUEST = 2**30 + 2**26  # the largest upload, and room for the form around it


class Command(BaseCommand):
    help = "Run the site and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; default: this machine only")
        parser.add_argument("--source", help="first import this, and build its trees if it has none")
        parser.add_argument("--demo", action="store_true", help="on an empty site, first load the demo")

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        server = self._listen(options["host"], options["port"])
        try:
            self._load(options["source"], options["demo"])
        except (Refused, JobFailed) as error:
            raise CommandError(error) from error
        with workers(settings.WORKERS):
            self._welcome(settings.SITE_URL or f"http://{LOOPBACK}:{_port_of(server)}")
            server.run()  # returns on Ctrl-C and SIGTERM

    def _listen(self, host: str, port: int) -> Any:
        if not 0 <= port <= 65535:
            raise CommandError(_("The port must be a number from 0 to 65535."))
        if host not in (LOOPBACK, "localhost") and not settings.SITE_URL:
            raise CommandError(_("To serve other machines, set TOPICTREE_URL to the address that they will use."))
        try:
            return create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=THREADS,
                ident="Topictree",
                max_request_body_size=LARGEST_REQUEST,
                connection_limit=500,
                asyncore_use_poll=True,
            )
        except (OSError, ValueError) as error:
            message = _("Cannot listen on %(host)s:%(port)d: %(cause)s. Choose another port with --port.")
            cause = getattr(error, "strerror", None) or error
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
        if admin := admin_to_invite():
            lines.append(_("To sign in as “%(name)s”, choose a password at") % {"name": admin.username})
            lines.append(f"  {address}{invitation_path(admin)}")
        else:
            lines.append(_("Lost your password? `topictree invite NAME` prints a link to choose another."))
        self.stdout.write("\n".join(lines))
        self.stdout.flush()


def _port_of(server: Any) -> int:
    """The port that was really taken, which differs when 0 was asked for."""
    return int(server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port)
