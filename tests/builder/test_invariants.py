"""What holds for every tree, whatever goes in."""

import json
import os
import random
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering import parallel, vectors, vocabulary
from clustering.builder import STAGES, build_tree, relabel
from clustering.formats import as_json, as_text, as_xml
from clustering.resources import Resource
from clustering.settings import METHODS, TreeSettings
from clustering.text import stems
from clustering.tree import LABELLERS, Label, Topic, Tree
from tests.builder.notes import SUBJECTS, note, notes_on
from topictree_site.workflows.commands import tree as tree_command

WORDS = [*" ".join(SUBJECTS.values()).split()[::3], "the", "2024", "88410023", "C++", "报销", "é", "-", "\x00"]
TEXT = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join) | st.text(max_size=12)
NAMES = st.lists(st.sampled_from(["Payroll Team", "IT", "", "?"]), max_size=2)
COLLECTIONS = st.lists(st.tuples(TEXT, TEXT, NAMES, NAMES), max_size=45).map(
    lambda rows: [note(str(n), t, c, authors=a, tags=g) for n, (t, c, a, g) in enumerate(rows)]
)
MIXED = [resource for subject in SUBJECTS for resource in notes_on(subject, 45)]


def keys_of(tree):
    return sorted(key for key, _ in tree.placements())


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(resources=COLLECTIONS)
def test_every_resource_is_placed_once_under_a_label_whatever_the_order(method, resources):
    preset = TreeSettings.preset(method)
    tree = build_tree(resources, preset)
    assert keys_of(tree) == sorted(resource.key for resource in resources)
    assert all(0 < len(str(topic.labels[name])) <= 60 for topic in tree.topics[1:] for name in LABELLERS)
    assert build_tree(resources[::-1], preset) == tree
    assert keys_of(relabel(tree, resources[::2], preset)) == sorted(resource.key for resource in resources[::2])
    assert keys_of(build_tree(resources[1:], preset, previous=tree)) == sorted(r.key for r in resources[1:])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 2, 3, 60])
@pytest.mark.parametrize("title", ["", "Same words"])
def test_tiny_and_uniform_collections_stay_in_the_root(method, count, title):
    tree = build_tree([note(str(number), title, title) for number in range(count)], TreeSettings.preset(method))
    assert (len(tree.topics), len(tree.topics[0].keys)) == (1, count)


def test_keys_do_not_influence_the_tree():
    names = dict(zip((r.key for r in MIXED), map(str, random.Random(0).sample(range(9999), len(MIXED))), strict=True))
    renamed = build_tree([replace(resource, key=names[resource.key]) for resource in MIXED])
    assert [[names[key] for key in t.keys] for t in build_tree(MIXED).topics] == [t.keys for t in renamed.topics]


def test_the_tree_is_the_same_on_one_core_and_on_several(monkeypatch):
    alone = build_tree(MIXED)
    monkeypatch.setattr(parallel, "WORTH_SPREADING", 0)
    assert build_tree(MIXED) == alone


def test_the_tree_is_the_same_in_small_batches_and_in_one(monkeypatch):
    whole = build_tree(MIXED)
    monkeypatch.setattr(vocabulary, "_BATCH", 7)
    monkeypatch.setattr(vectors, "_BLOCK", 50)
    assert build_tree(MIXED) == whole


def test_the_command_prints_the_same_tree_on_one_core_and_on_several(tmp_path, monkeypatch, capsys):
    source = tmp_path / "notes.jsonl"
    source.write_text("\n".join(json.dumps({"id": r.key, **r.texts}) for r in MIXED))
    tree_command.main([str(source), "--format", "json"])
    alone = capsys.readouterr().out
    monkeypatch.setattr(parallel, "WORTH_SPREADING", 40)
    monkeypatch.setattr(tree_command, "_BATCH", 20)
    tree_command.main([str(source), "--format", "json"])
    assert capsys.readouterr().out == alone
    assert all(f'"{resource.key}"' in alone for resource in MIXED)


def test_the_command_prints_the_same_tree_under_any_hash_seed(tmp_path):
    lines = [json.dumps({"id": r.key, **r.texts}) for r in MIXED[::3]]
    printed = []
    for seed, ordered in (("1", lines), ("2", lines[::-1])):
        (tmp_path / "notes.jsonl").write_text("\n".join(ordered))
        command = [sys.executable, "manage.py", "tree", tmp_path / "notes.jsonl", "--format", "json"]
        printed.append(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}))
    assert printed[0] == printed[1]
    assert len(json.loads(printed[0])["children"]) == len(SUBJECTS)


@pytest.mark.parametrize("name", ["sourcegraph", "debian1474"])
def test_real_trees_keep_the_rules_of_structure_and_labels(corpus, name):
    records = corpus(name)
    tree = build_tree([note(r["id"], r["title"], r["content"], tags=r["tags"], authors=r["authors"]) for r in records])
    assert max(tree.depths()) <= 4
    for topic, children in zip(tree.topics, tree.children(), strict=True):
        assert len(children) != 1 and len(children) <= 20
        assert not children or len(topic.dossiers) <= 30
        for labeller in LABELLERS:
            above = set(stems(str(topic.labels.get(labeller, "")), "en")) - {"of"}
            labels = [stems(str(tree.topics[child].labels[labeller]), "en") for child in children]
            assert len(set(map(frozenset, labels))) == len(labels)
            assert all(above.isdisjoint(label) and len(set(label)) == len(label) for label in labels)


def test_progress_rises_through_the_stages_and_can_cancel():
    reports = []
    build_tree(MIXED, progress=lambda *report: reports.append(report))
    assert tuple(dict.fromkeys(stage for stage, _ in reports)) == STAGES
    assert [done for _, done in reports] == sorted(done for _, done in reports)
    with pytest.raises(ZeroDivisionError):
        build_tree(MIXED, progress=lambda stage, done: stage == "topics" and 1 / 0)


def test_repeated_keys_are_refused():
    with pytest.raises(ValueError, match="same key"):
        build_tree([note("a", "One"), note("a", "Two")])


@pytest.mark.parametrize("bad", [{"theta": 2}, {"weights": {"title": -1}}, {"weights": {"title": 0}}, {"method": "x"}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))[:6]):
        TreeSettings(**bad)


def test_an_analysis_survives_storing():
    resource = note("k", "Équipe", "Wi-Fi für alle", "2024-01-01", tags=["a b"])
    assert Resource.loads("k", resource.dumps()) == resource


def test_formats_keep_text_as_text_at_any_depth():
    label = {"se": Label('<a> & "b"\x01', ("c",))}
    tree = Tree([Topic(), Topic(0, [["x", "y"], ["z"]], label), Topic(1, [], label), Topic(0, [["<"]], label)])
    first, second = json.loads(as_json(tree, "se"))["children"]
    assert (first["documents"], first["dossiers"], second["documents"]) == (["x", "y", "z"], [["x", "y"]], ["<"])
    assert ElementTree.fromstring(as_xml(tree, "se"))[0].get("label") == '<a> & "b"\ufffd · c'
    deep = Tree([Topic(parent) for parent in range(-1, 3000)])
    assert as_json(deep, "se").count("children") == as_text(deep, "se").count("\n") == 3001
