"""Any number of documents, made from the real corpora: `python -m benchmarks.generated 100000 FILE`.

A document takes its title, authors and tags from a real one, and its text from short passages of
several documents of that one's folder. Coined names make the vocabulary grow, as it does in real
text, and each real folder gains a subfolder for every hundred documents. One document in a hundred is
a second version of another, in another folder. A smaller collection is the start of a larger one.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.corpora import Record, read_corpus, write_corpus

SOURCES = ("debian", "windows", "swisslaw_de", "sourcegraph", "rocky")
PASSAGES = (3, 7)
PASSAGE_WORDS = 18
FOLDER_DOCUMENTS = 100
SUBFOLDERS = 25
LOOSE_SHARE = 0.2
VERSION_SHARE = 0.01

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_DAYS = [(date(2015, 1, 1) + timedelta(days)).isoformat() for days in range(4000)]


def coined(number: int) -> str:
    """A word of three syllables or more, which no other number has."""
    word = ""
    while number or len(word) < 6:
        number, digit = divmod(number, len(_SYLLABLES))
        word += _SYLLABLES[digit]
    return word + "n"


def generate(count: int, seed: int = 0) -> Iterator[Record]:
    for number, record in enumerate(islice(_documents(Random(seed)), count)):
        yield record | {"id": f"{number * 0x9E3779B97F4B % 16**12:012x}"}


def _documents(draw: Random) -> Iterator[Record]:
    models: list[Record] = [
        record | {"folder": f"{name}/{record['folder']}", "content": record["content"].split()}
        for name in SOURCES
        for record in read_corpus(name)
    ]
    texts: dict[str, list[list[str]]] = defaultdict(list)
    for model in models:
        texts[model["folder"]].append(model["content"])
    numbers = {folder: number for number, folder in enumerate(texts)}
    filed: Counter[str] = Counter()
    while True:
        model = draw.choice(models)
        folder = model["folder"]
        filed[folder] += 1
        subfolder = draw.randrange(1 + filed[folder] // FOLDER_DOCUMENTS)
        project = coined(subfolder * len(numbers) + numbers[folder]).title()
        # With this tail, ten times the documents have about five times the names.
        name, mentioned = (coined(int(2000 * draw.paretovariate(0.4))) for _ in range(2))
        others = draw.choices(texts[folder], k=draw.randint(*PASSAGES) - 1)
        first, *further = (_passage(draw, text) for text in (model["content"], *others))
        record = model | {
            "title": f"{name.title()} {model['title']}",
            "content": f"{project} {name}: {first} {mentioned}. {' '.join(further)}",
            "modified": draw.choice(_DAYS),
        }
        if draw.random() >= LOOSE_SHARE:
            record["folder"] = f"{folder}/Series {subfolder // SUBFOLDERS + 1}/{project}"
        yield record
        if draw.random() < VERSION_SHARE:
            yield record | {
                "title": f"{record['title']} v2",
                "content": f"{record['content']} Revised.",
                "folder": draw.choice(models)["folder"],
            }


def _passage(draw: Random, words: list[str]) -> str:
    start = draw.randrange(max(1, len(words) - PASSAGE_WORDS))
    return " ".join(words[start : start + PASSAGE_WORDS])


if __name__ == "__main__":
    write_corpus(generate(int(sys.argv[1])), Path(sys.argv[2]))
