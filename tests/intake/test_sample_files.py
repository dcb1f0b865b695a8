import json

from topictree_site.workflows.commands import inspect


def test_every_sample_gives_the_values_in_its_manifest(shared, capfd):
    assert inspect.main([str(shared("files"))]) == 0
    records = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    for sample in json.loads(shared("files/manifest.json").read_text())["files"]:
        name, expected = sample["file"], sample["expected"]
        first, *rest = [record for record in records if record["id"].split("/")[0] == name]
        assert first.get("stored_title") == expected["title"], name
        assert first["title"] == expected["title"] or (first["title"] and not expected["title"]), name
        assert (first["authors"], first["tags"]) == (expected["authors"], expected["tags"]), name
        assert (expected["phrase"] or "") in " ".join(first["content"].split()), name
        assert first.get("attachments") == sample.get("attachments"), name
        assert len(rest) == sample.get("items", 1) - 1 + len(sample.get("attachments", [])), name
        assert first["modified"] and first["type"], name
