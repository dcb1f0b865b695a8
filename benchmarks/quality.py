"""How long a simulated searcher needs in each tree: mean seconds for a newcomer / an insider."""

from statistics import geometric_mean, mean

from benchmarks.corpora import FOUR, SHARED, Record, find_times, print_row, read_corpus, resources_of
from clustering.builder import build_tree
from clustering.formats import as_json
from clustering.meaning import Encoder, with_meanings
from clustering.settings import TreeSettings

MODEL = "Xenova/all-MiniLM-L6-v2"
OTHER_SEEDS = (1, 2, 3, 4)
#: Nothing was tuned on these samples.
FRESH = {"debian, another 1,474": ("debian", 40_000, 41_474), "windows, another 1,474": ("windows", 10_000, 11_474)}

Times = tuple[float, float]


def main() -> None:
    print_row("corpus", "manual", "SE", "DScore", "best BERTopic", "SE, other seeds", "SE with meaning", heading=True)
    rows = []
    for name in FOUR:
        rows.append(measure(read_corpus(name), (SHARED / "bertopic" / f"{name}.json").read_text(encoding="utf-8")))
        show(name, rows[-1])
    columns = zip(*rows, strict=True)
    show("geometric mean", [(geometric_mean(t[0] for t in c), geometric_mean(t[1] for t in c)) for c in columns])
    for name, part in {"windows": ("windows",), "swisslaw_de": ("swisslaw_de",), **FRESH}.items():
        show(name, measure(read_corpus(*part)))


def measure(records: list[Record], peer: str | None = None) -> list[Times]:
    resources = resources_of(records)
    tree = build_tree(resources)
    trees = ["manual", as_json(tree, "se"), as_json(tree, "dscore")]
    if peer:
        trees += [peer, as_json(build_tree(with_meanings(resources, Encoder(MODEL))), "se")]
        trees += [as_json(build_tree(resources, TreeSettings(seed=seed)), "se") for seed in OTHER_SEEDS]
    times = [(figures["mean_s"], figures["direct_s"]) for figures in find_times(records, trees)]
    if not peer:
        return times
    return [*times[:4], (mean(t[0] for t in times[5:]), mean(t[1] for t in times[5:])), times[4]]


def show(name: str, times: list[Times]) -> None:
    print_row(name, *(f"{newcomer:.1f} / {insider:.1f}" for newcomer, insider in times))


if __name__ == "__main__":
    main()
