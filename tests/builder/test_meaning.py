from dataclasses import replace

import numpy as np
import pytest

from clustering.builder import build_tree
from clustering.meaning import Encoder, gist
from clustering.settings import TreeSettings
from tests.builder.notes import note, notes_on


def test_the_gist_reads_as_the_text_was_written():
    assert gist(note("a", "Wi-Fi", "Use Node.js today", tags=["net"])) == "Wi-Fi. net. Use Node.js today"


def test_embeddings_bring_together_what_shares_no_word_unless_they_weigh_nothing():
    directions = {"payroll": 0, "travel": 0, "firewall": 1, "catering": 2}
    resources = [
        replace(resource, embedding=np.eye(3, dtype=np.float16)[direction].tobytes())
        for subject, direction in directions.items()
        for resource in notes_on(subject, 12)
    ]
    plain = [replace(resource, embedding=b"") for resource in resources]
    weights = dict(TreeSettings().weights)
    assert build_tree(resources, TreeSettings(weights=weights | {"meaning": 0})) == build_tree(plain)
    tops = build_tree(resources).top_level()
    assert abs(tops["payroll-0-0"] - tops["travel-0-0"]) <= 1


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"needs (an extra|tokenizer\.json)"):
        Encoder(str(tmp_path))
