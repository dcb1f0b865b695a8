import re
from argparse import SUPPRESS
from dataclasses import fields

from django.conf import settings
from django.core.management import call_command, get_commands, load_command_class
from django.core.management.base import BaseCommand

from clustering.settings import TreeSettings
from topictree_site.cli import SITE_COMMANDS, STANDALONE_COMMANDS

REFERENCE = (settings.BASE_DIR / "docs" / "reference.md").read_text(encoding="utf-8")
OURS = {name: app for name, app in get_commands().items() if app.startswith("topictree_site")}


def undocumented(names):
    return sorted(name for name in names if not re.search(rf"`{re.escape(name)}[` ]", REFERENCE))


def options_of(command):
    return {
        action.option_strings[-1] for action in command._actions if action.option_strings and action.help != SUPPRESS
    }


def test_every_command_is_listed_and_documented():
    assert set(OURS) == set(SITE_COMMANDS)
    assert undocumented(SITE_COMMANDS | STANDALONE_COMMANDS) == []


def test_every_option_is_documented():
    common = options_of(BaseCommand().create_parser("", "")) | {"--skip-checks"}
    for name, app in OURS.items():
        assert undocumented(options_of(load_command_class(app, name).create_parser("", name)) - common) == [], name


def test_every_setting_is_documented():
    packages = (settings.BASE_DIR / "topictree_site", settings.BASE_DIR / "clustering")
    source = "".join(path.read_text(encoding="utf-8") for package in packages for path in package.rglob("*.py"))
    variables = re.findall(r'"(TOPICTREE_[A-Z_]+)"', source) + re.findall(r'\benv\.\w+\("([A-Z_]+)"', source)
    assert "TOPICTREE_DATA" in variables
    assert undocumented({*variables, *(field.name for field in fields(TreeSettings))}) == []


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
