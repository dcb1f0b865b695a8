import os
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.corpora import corpus_path, read_corpus
from clustering import chain, chain_nodes, topological
from clustering.arrays import unit_rows
from clustering.builder import build_tree
from clustering.chain_order import untangle
from clustering.changes import compare_trees
from clustering.resources import analyse
from clustering.settings import TreeSettings
from clustering.topological_results import Result, organise

SUBJECTS = {
    "payroll": "salary payslip pension overtime bonus deduction wages allowance tax employee",
    "firewall": "firewall router packet subnet gateway switch tunnel latency port traffic",
    "bees": "hive honey queen swarm pollen wax nectar drone apiary comb",
    "sailing": "boat mast harbour anchor wind keel regatta crew tide rudder",
    "opera": "soprano aria libretto tenor orchestra conductor chorus overture baritone stage",
}
COOKIES = {
    "edible recipes": "recipe butter sugar chocolate oatmeal flour dough vanilla chewy chip",
    "edible baking": "oven tray bake minutes dough flour parchment temperature cooling butter",
    "edible shops": "shop gift basket delivery order chocolate gourmet box bakery chip",
    "browser settings": "browser settings delete chrome firefox clear cache enable website stored",
    "browser privacy": "privacy consent tracking policy advertising gdpr website browser banner law",
}


def results(subjects, sizes, seed=0, query=""):
    chance = random.Random(seed)

    def text(subject, length):
        return " ".join([query, *chance.sample(subjects[subject].split(), length)])

    sized = zip(subjects, sizes, strict=False)
    return [Result(f"{s}/{n}", text(s, 2), text(s, 5)) for s, size in sized for n in range(size)]


def subjects_of(tree):
    """The subjects below each child of the root, in order."""
    tops = tree.top_level()
    return [sorted({key.split("/")[0] for key in tops if tops[key] == child}) for child in tree.children()[0]]


def built(found, previous=None):
    resources = [analyse(r.key, {"title": r.title, "content": r.snippet}) for r in found]
    return build_tree(resources, TreeSettings.preset("topological"), previous=previous)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [(20,) * 5, (60, 20, 10, 6, 4), (5,) * 5])
def test_five_clean_subjects_give_five_nodes(sizes, seed):
    found = results(SUBJECTS, sizes, seed)
    for tree in (organise(found).tree, built(found)):
        assert sorted(subjects_of(tree)) == [[subject] for subject in sorted(SUBJECTS)]


def test_the_criterion_is_least_at_the_number_of_subjects():
    rng = np.random.default_rng(0)
    points = unit_rows(np.repeat(np.eye(5, 12), 20, axis=0) + rng.normal(0, 0.08, (100, 12)))
    chains = chain.grow(points, 12, rng)
    best = chains[chain.criterion(points, chains).argmin()]
    assert sorted(np.unique(best, return_counts=True)[1]) == [20] * 5


def test_a_node_is_inserted_between_neighbours_or_beyond_an_end():
    angles = np.array([0.0, 0.2, 1.0])
    weights = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    for busiest, place in enumerate([0, 2, 3]):
        grown = chain.insert_node(weights, busiest)
        assert (np.diff(np.arctan2(grown[:, 1], grown[:, 0])) > 0).all()
        assert np.array_equal(np.delete(grown, place, axis=0), weights)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("size", [12, 40, 100])
def test_one_subject_is_not_split(size, seed):
    assert len(organise(results(SUBJECTS, [size], seed)).tree.topics) == 1


@pytest.mark.parametrize("seed", range(5))
def test_edible_and_browser_cookies_lie_apart_and_each_together(seed):
    tree = organise(results(COOKIES, (30, 15, 15, 25, 15), seed, "cookies"), "cookies").tree
    kinds = [{key.split()[0] for key in topic.keys} for topic in tree.topics[1:] if topic.keys]
    assert len(kinds) > 2 and all(len(kind) == 1 for kind in kinds)
    assert sum(a != b for a, b in pairwise(kinds)) == 1
    assert not any("cookie" in str(label).lower() for topic in tree.topics for label in topic.labels.values())


def test_a_form_of_the_query_that_one_topic_has_is_no_label_either():
    found = results(SUBJECTS | {"payroll": "salaries " * 6 + "bonus wages"}, (10, 10))
    assert "salar" in str(organise(found).tree.topics).lower()
    assert "salar" not in str(organise(found, "salary").tree.topics).lower()


def test_closeness_is_high_between_related_neighbours_only():
    tree = organise(results(COOKIES, (20,) * 5, 0, "cookies"), "cookies").tree
    kinds = [subjects[0].split()[0] for subjects in subjects_of(tree)]
    marks = [topic.closeness for topic in tree.topics if topic.parent == 0]
    assert marks[-1] is None
    assert [mark > 0.05 for mark in marks[:-1]] == [a == b for a, b in pairwise(kinds)]


def test_the_order_of_a_chain_is_near_the_best():
    rng, shares = np.random.default_rng(0), []
    orders = np.array(list(permutations(range(7))))
    for _ in range(30):
        centres = unit_rows(rng.random((7, 12)) ** 6)
        similarity = centres @ centres.T
        order = untangle(similarity)
        assert sorted(order) == list(range(7))
        best = similarity[orders[:, :-1], orders[:, 1:]].sum(axis=1).max()
        shares.append(similarity[order[:-1], order[1:]].sum() / best)
    assert min(shares) > 0.98


def test_a_result_between_two_topics_names_the_other():
    both = Result("both", "Honey on a boat", "hive honey wax pollen queen boat harbour anchor")
    organised = organise([*results(SUBJECTS, (15,) * 5), both])
    assert list(organised.near) == ["both"]
    homes = [dict(organised.tree.placements())["both"], *organised.near["both"]]
    assert [organised.tree.topics[index].keys[0] for index in homes] == ["bees/0", "sailing/0"]


def test_one_offs_stay_in_the_root():
    odd = ["Piano tuning", "Dog show", "Visa for Peru", "Roof repair", "Chess club"]
    found = results(SUBJECTS, (20, 20)) + [Result(f"odd/{n}", title, title) for n, title in enumerate(odd)]
    for tree in (organise(found).tree, built(found)):
        assert sorted(subjects_of(tree)) == [["firewall"], ["payroll"]]
        assert len(tree.topics[0].keys) == 5


def test_a_title_outweighs_the_page_and_so_do_words_near_the_query():
    known = [Result(r.key, r.title, r.snippet, text=r.snippet) for r in results(SUBJECTS, (10, 10))]
    filler = " it is so and" * 20
    titled = Result("titled", "salary bonus", text="router packet")
    near = Result("near", "Note", text=f"router packet {filler} salary acme bonus")
    homes = dict(organise([*known, titled, near], "acme").tree.placements())
    assert homes["titled"] == homes["near"] == homes["payroll/0"]


def test_the_order_of_the_results_changes_no_topic():
    found = results(COOKIES, (40, 20, 10, 30, 10))
    shapes = [
        [(topic.parent, topic.labels, set(topic.keys)) for topic in organise(order).tree.topics]
        for order in (found, found[::-1])
    ]
    assert shapes[0] == shapes[1]


def test_documents_outside_the_sample_join_their_subject(monkeypatch):
    monkeypatch.setattr(topological, "SAMPLE", 100)
    assert sorted(subjects_of(organise(results(SUBJECTS, (80,) * 5)).tree)) == [[s] for s in sorted(SUBJECTS)]


TEXTS = st.lists(st.sampled_from(["", "the", "hive", "honey", "boat", "mast", "报销", "2024", "c++"]), max_size=4)


@given(st.lists(st.tuples(*[TEXTS.map(" ".join)] * 3), max_size=40), st.sampled_from(["", "honey", "c++ (", "报销"]))
def test_every_result_is_in_the_tree_once(texts, query):
    found = [Result(str(n), title, snippet, text=text) for n, (title, snippet, text) in enumerate(texts)]
    for tree in (organise(found, query).tree, built(found), built(found, built(found[::2] + found[1::4]))):
        assert sorted(key for key, _ in tree.placements()) == sorted(result.key for result in found)
        assert all(len(children) != 1 for children in tree.children())
        assert all(0 <= topic.closeness <= 1 for topic in tree.topics if topic.closeness is not None)


def test_variants_of_two_chinese_sentences_give_two_topics():
    sentences = {"travel": "请提交本月的差旅报销单", "server": "服务器今晚停机维护"}
    endings = ["", "谢谢", "注意", "紧急", "通知", "提醒", "再次", "重要"]
    found = [Result(f"{s}/{n}", text + end) for s, text in sentences.items() for n, end in enumerate(endings)]
    for tree in (organise(found).tree, built(found)):
        assert sorted(subjects_of(tree)) == [["server"], ["travel"]]
        assert all(0 < len(topic.labels["se"].name) <= 8 for topic in tree.topics[1:])


def test_the_tree_does_not_depend_on_the_hash_seed():
    script = f"from {__name__} import *; print(organise(results(COOKIES, (40, 20, 10, 30, 10)), 'chip'))"
    runs = [
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0] == runs[1] and b"Label" in runs[0]


def packages(sections, each):
    if not corpus_path("debian1474").exists():
        pytest.skip("../shared/corpora is not here.")
    records = read_corpus("debian1474")
    chosen = [r for section in sections for r in [r for r in records if r["folder"] == section][:each]]
    return [Result(f"{r['folder']}/{r['id']}", r["title"], " ".join(r["content"].split()[:30])) for r in chosen]


@pytest.mark.parametrize("section", ["perl", "python"])
def test_a_real_subject_whose_texts_share_their_main_words_is_not_split(section):
    found = packages([section], 100)
    assert len(organise(found).tree.topics) == len(built(found).topics) == 1


def test_real_subjects_that_share_many_words_each_get_a_node():
    sections = ["golang", "haskell", "perl", "python", "ruby"]
    tops = organise(packages(sections, 20)).tree.top_level()
    homes = [Counter(tops[key] for key in tops if key.startswith(name)).most_common(1)[0] for name in sections]
    assert len({home for home, _ in homes}) == 5 and min(count for _, count in homes) >= 17


def test_results_are_not_grouped_by_the_name_of_their_site():
    found = results(SUBJECTS, (15,) * 4)
    found[::3] = [replace(r, title=f"{r.title} | Daily Planet Answers", snippet="") for r in found[::3]]
    tree = organise(found).tree
    assert sorted(subjects_of(tree)) == [[subject] for subject in sorted(list(SUBJECTS)[:4])]
    assert "planet" not in str(tree.topics).lower()


def test_a_name_that_all_results_share_does_not_hide_their_subjects():
    found = results(SUBJECTS, (30, 20, 6), query="Monte Carlo")
    assert len(subjects_of(organise(found).tree)) == len(subjects_of(built(found))) == 3


def test_alike_nodes_stay_apart_only_if_each_has_a_word_of_its_own():
    points = unit_rows(np.repeat([[1, 0.15], [0.15, 1]], 20, axis=0))
    nodes = np.repeat([0, 1], 20)
    own_words, stray_words = np.repeat(np.eye(2), 20, axis=0), np.eye(40)
    assert len(set(chain_nodes.join_subjects(points, nodes, own_words))) == 2
    assert len(set(chain_nodes.join_subjects(points, nodes, stray_words))) == 1


def test_a_few_german_results_among_english_ones_are_read_as_german():
    english = [replace(r, snippet=f"all about the {r.snippet}") for r in results(SUBJECTS, (20, 20))]
    german = [Result(f"de/{n}", "", "Das ist die Katze, die mit dem Hund auf der Wiese ist") for n in range(5)]
    tree = organise(english + german).tree
    label = str(tree.topics[tree.top_level()["de/0"]].labels["se"]).lower()
    assert set(re.findall(r"\w+", label)) <= {"katze", "hund", "wiese"}


def test_a_rebuild_keeps_the_topics_and_their_order_and_gives_a_new_subject_its_own():
    found = results(SUBJECTS, (20, 18, 16, 14, 12))
    old, newcomers = found[:68], found[68:]
    earlier = built(old)
    earlier.topics[1:] = earlier.topics[:0:-1]  # as no fresh build would have it
    later = built(old + newcomers, earlier)
    assert [s for s in subjects_of(later) if s != ["opera"]] == subjects_of(earlier) != subjects_of(built(old))
    assert ["opera"] in subjects_of(later)


def test_in_a_rebuild_a_document_that_changed_its_subject_moves():
    found = results(SUBJECTS, (20,) * 3)
    earlier = built(found)
    found[0] = replace(results(SUBJECTS, (0, 0, 1), seed=9)[0], key=found[0].key)
    assert list(compare_trees(earlier, later := built(found, earlier)).moved) == ["payroll/0"]
    assert later.top_level()["payroll/0"] == later.top_level()["bees/0"]
