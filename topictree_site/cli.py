"""The `topictree` command. Django is imported only for the commands that need a database."""

import os
import sys
from contextlib import ExitStack
from importlib import import_module

from topictree_site.release import RELEASE

STANDALONE_COMMANDS = {
    "tree": "Build a tree from a source and print it",
    "inspect": "Print what is read from a file",
}
SITE_COMMANDS = {
    "import": "Store documents and their folders",
    "rebuild": "Build a collection's tree and make it live",
    "export": "Write a tree as JSON, XML, CSV or folders",
    "serve": "Run the site and its workers",
    "worker": "Run background jobs",
    "invite": "Print a link with which someone chooses a password",
    "backup": "Write everything that is stored into one archive",
    "restore": "Bring everything back from such an archive",
    "verify": "Check the originals against their hashes",
}
# These two take the database as it is: one copies it before an upgrade too, and the other replaces it.
UNPREPARED_COMMANDS = {"backup", "restore"}
DJANGO_ACCOUNT_COMMANDS = {"createsuperuser", "changepassword"}
HELP_FLAGS = {"-h", "--help"}


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if not arguments or arguments[0] in HELP_FLAGS:
        print(usage())
        return 0
    if arguments[0] in ("--version", "version"):
        print(f"Topictree {RELEASE}")
        return 0
    try:
        return run(arguments[0], arguments[1:])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # `topictree tree … | head` is no error; this keeps the flush at exit quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def usage() -> str:
    commands = STANDALONE_COMMANDS | SITE_COMMANDS
    listing = "\n".join(f"  {name:<9}{purpose}" for name, purpose in commands.items())
    return (
        f"usage: topictree COMMAND [options]\n\n{listing}\n\n"
        "`topictree COMMAND --help` explains a command; `topictree help` adds Django's own.\n"
        "TOPICTREE_DATA names the data folder."
    )


def run(command: str, arguments: list[str]) -> int:
    if command in STANDALONE_COMMANDS:
        return import_module(f"topictree_site.workflows.commands.{command}").main(arguments)

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "topictree_site.settings")
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    from topictree_site.library.errors import Refused

    try:
        with ExitStack() as guards:
            if HELP_FLAGS.isdisjoint(arguments):
                _prepare(command, arguments, guards)
            execute_from_command_line(["topictree", command, *arguments])
        if command in DJANGO_ACCOUNT_COMMANDS:
            _log(command, arguments)
    except (ImproperlyConfigured, Refused) as error:
        print(f"topictree: {error}", file=sys.stderr)
        return 1
    except DatabaseError as error:
        if "--traceback" in arguments:
            raise
        print(f"topictree: The database cannot be used: {error}", file=sys.stderr)
        return 1
    return 0


def _prepare(command: str, arguments: list[str], guards: ExitStack) -> None:
    if command not in {*SITE_COMMANDS, *DJANGO_ACCOUNT_COMMANDS, "migrate"}:
        return
    import django

    django.setup()
    from topictree_site.workflows.database import migrating, prepare_database, serving

    if command == "migrate":
        if {"--plan", "--check"}.isdisjoint(arguments):
            guards.enter_context(migrating())
    elif command not in UNPREPARED_COMMANDS:
        prepare_database()  # waits for a restore that is under way
        guards.enter_context(serving())


def _log(command: str, arguments: list[str]) -> None:
    from django.utils.translation import gettext_noop

    from topictree_site.library import log

    log.record(None, gettext_noop("Changed a person with a command"), command, " ".join(arguments))
