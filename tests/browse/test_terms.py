from hypothesis import given, settings
from hypothesis import strategies as st

from topictree_site.library.search.terms import LANGUAGES, spaced_terms, terms


def test_a_text_becomes_stems_numbers_and_single_unspaced_characters():
    expected = "invoic x x 1.5 2024 03 wi fi c++ zurich 报 销 report"
    assert terms("Invoices: X Ⅹ 1.5 (2024-03) — Wi-Fi, C++ Zürich 报销reports", "en") == [
        f"{stem}_en" for stem in expected.split()
    ]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=6), max_size=5), st.sampled_from(LANGUAGES))
def test_the_terms_of_a_word_do_not_depend_on_its_neighbours(words, language):
    # The exclamation mark makes each another chunk, which is not yet remembered.
    alone = [term for word in words for term in spaced_terms(f"{word}!", language).split()]
    assert terms(" ".join(words), language) == alone
