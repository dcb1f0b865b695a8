"""The `topictree` command. Django is imported only for the commands that need a database."""

import os
import sys
from importlib import import_module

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
}
DJANGO_ACCOUNT_COMMANDS = {"createsuperuser", "changepassword"}
HELP_FLAGS = {"-h", "--help"}


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if not arguments or arguments[0] in HELP_FLAGS:
        print(usage())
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
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    if (command in SITE_COMMANDS or command in DJANGO_ACCOUNT_COMMANDS) and HELP_FLAGS.isdisjoint(arguments):
        from topictree_site.workflows.database import prepare_database

        try:
            django.setup()
            prepare_database()
        except ImproperlyConfigured as error:
            print(f"topictree: {error}", file=sys.stderr)
            return 1
        except DatabaseError as error:
            print(f"topictree: The database cannot be used: {error}", file=sys.stderr)
            return 1
    execute_from_command_line(["topictree", command, *arguments])
    return 0
