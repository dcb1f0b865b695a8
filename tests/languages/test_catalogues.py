import re
import shutil

import polib
import pytest
from django.conf import settings

from topictree_site.locale import TRANSLATED, catalogue_path
from topictree_site.locale.update import source_messages

PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%?|\{[^{}]*\}|</?\w+>|`[^`]*`|--[a-z]+")
ADVICE = "Run `make translations`."


@pytest.fixture(scope="module")
def messages():
    if not shutil.which("xgettext"):
        pytest.skip("GNU gettext is not installed")
    return {(entry.msgid_with_context, entry.msgid_plural) for entry in source_messages()}


@pytest.fixture(params=TRANSLATED)
def language(request):
    return request.param


@pytest.fixture
def catalogue(language):
    return polib.pofile(catalogue_path(language, ".po"))


def wordings(entries):
    """(English, translation) for each message, and for each of its plural forms."""
    for entry in entries:
        if entry.msgid_plural:
            yield from zip((entry.msgid, entry.msgid_plural), entry.msgstr_plural.values(), strict=True)
        else:
            yield entry.msgid, entry.msgstr


def test_every_language_on_offer_has_a_catalogue():
    assert [code for code, _ in settings.LANGUAGES] == ["en", *TRANSLATED]


def test_every_message_in_the_source_is_translated_and_no_other(messages, catalogue):
    assert len(messages) > 1000
    assert {(each.msgid_with_context, each.msgid_plural) for each in catalogue.translated_entries()} == messages, ADVICE


def test_translations_keep_placeholders_markup_and_commands(catalogue):
    def kept(text):
        return sorted(PLACEHOLDER.findall(text))

    assert [said for english, said in wordings(catalogue.translated_entries()) if kept(english) != kept(said)] == []


def test_no_translation_can_end_the_attribute_that_it_is_written_into(catalogue):
    assert [said for _, said in wordings(catalogue) if re.search("[\"']", said)] == []


def test_the_compiled_catalogue_is_not_stale(language, catalogue):
    assert catalogue_path(language, ".mo").read_bytes() == catalogue.to_binary(), ADVICE


def test_the_catalogue_says_who_translated_it(catalogue):
    assert "Model-translated" in catalogue.header


def test_french_punctuation_cannot_start_a_line():
    catalogue = polib.pofile(catalogue_path("fr", ".po"))
    assert [said for _, said in wordings(catalogue) if re.search(" [:;?!»]|« ", said)] == []
