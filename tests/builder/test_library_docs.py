import re
from pathlib import Path


def test_the_example_prints_what_the_page_says(capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", page, re.S)[:2]
    exec(code, {})
    assert capsys.readouterr().out == printed
