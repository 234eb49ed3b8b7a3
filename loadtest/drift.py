"""Plants changes of subject in Reuters-21578, and checks that each is reported once and soon.

python -m loadtest.drift REUTERS_FOLDER [--seeds N ...] [--mixtures N] [--titles]
"""

import argparse
import random
import statistics
import sys
from collections import Counter

from coawilda.datasets.reader import read_stream
from coawilda.events import Item
from coawilda.text.tokeniser import Tokeniser
from coawilda.topics.awilda import Awilda, Document
from coawilda.topics.config import TopicConfig

BEFORE, AFTER, SHUFFLED = 600, 300, 6_000
MAX_DELAY, MAX_MEDIAN_DELAY, MAX_SHUFFLED_ALARMS = 100, 40, 1

SUBJECTS = {
    "earn": {"earn"},
    "acq": {"acq"},
    "money": {"money-fx", "interest", "dlr"},
    "grain": {"grain", "wheat", "corn", "oilseed", "soybean"},
    "energy": {"crude", "nat-gas", "gas", "fuel"},
    "trade": {"trade", "bop"},
    "ship": {"ship", "iron-steel"},
    "softs": {"sugar", "coffee", "cocoa"},
    "economy": {"gnp", "cpi", "jobs", "money-supply", "ipi", "reserves", "retail"},
    "metals": {"gold", "copper", "alum", "silver", "zinc", "tin", "lead", "strategic-metal"},
}


def read_articles(folder, titles_only):
    """Each article's terms and subjects."""
    tokenise = Tokeniser()
    items = [event for event in read_stream(items=f"{folder}/items.csv") if isinstance(event, Item)]
    return [
        (
            tokenise(item.title if titles_only else f"{item.title}\n{item.text}"),
            {subject for subject, categories in SUBJECTS.items() if categories.intersection(item.categories)},
        )
        for item in items
    ]


def alarms(documents, seed):
    """The numbers of the documents at which drift was reported."""
    awilda = Awilda(TopicConfig(), seed)
    for row, terms in enumerate(documents):
        awilda.add(Document(row, str(row), terms, 0.0, row))
    return [episode.position + 1 for episode in awilda.episodes]


def planted_shifts(articles, rng, mixtures):
    """Every ordered pair of subjects that has enough articles, then some shifts between mixtures of subjects."""
    pairs = [({old}, {new}) for old in SUBJECTS for new in SUBJECTS if old != new]
    for _ in range(mixtures):
        chosen = rng.sample(list(SUBJECTS), 5)
        pairs.append((set(chosen[:3]), set(chosen[3:])))
    for old, new in pairs:
        before = [terms for terms, subjects in articles if subjects & old and not subjects & new]
        after = [terms for terms, subjects in articles if subjects & new and not subjects & old]
        if len(before) >= BEFORE and len(after) >= AFTER:
            name = " to ".join("+".join(sorted(side)) for side in (old, new))
            yield name, rng.sample(before, BEFORE) + rng.sample(after, AFTER)


def run(articles, seed, mixtures):
    """Prints one seed's figures, and returns whether they meet the targets."""
    rng = random.Random(seed)
    delays, outcomes = {}, Counter()
    for name, documents in planted_shifts(articles, rng, mixtures):
        found = [number - BEFORE for number in alarms(documents, seed)]
        good = len(found) == 1 and 0 < found[0] <= MAX_DELAY
        outcomes[good] += 1
        delays[name] = next((delay for delay in found if delay > 0), float("inf"))
        if not good:
            print(f"  {name}: alarms at {found} documents from the shift")
    false_alarms = len(alarms([terms for terms, _ in rng.sample(articles, SHUFFLED)], seed))
    median = statistics.median(delays.values())
    print(
        f"seed {seed}: {outcomes[True]} of {outcomes.total()} shifts reported once and in time; "
        f"delay: median {median}, longest {max(delays.values())}, acq to earn {delays['acq to earn']}; "
        f"{false_alarms} alarms when shuffled"
    )
    return not outcomes[False] and median <= MAX_MEDIAN_DELAY and false_alarms <= MAX_SHUFFLED_ALARMS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="holds the items.csv of Reuters-21578, with categories")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--mixtures", type=int, default=20, help="shifts between mixtures of subjects, per seed")
    parser.add_argument("--titles", action="store_true", help="read headlines only, for which there is no target")
    options = parser.parse_args()
    articles = read_articles(options.folder, options.titles)
    met = [run(articles, seed, options.mixtures) for seed in options.seeds]
    sys.exit(0 if all(met) or options.titles else "a target was missed")


if __name__ == "__main__":
    main()
