"""Times text to topics, one item at a time, against scikit-learn's online LDA.

python -m loadtest.topics_speed [FOLDER]
"""

import argparse
import sys
import time

from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from coawilda import Recommender
from coawilda.datasets.generated import news_stream
from coawilda.datasets.reader import read_stream
from coawilda.events import Item
from coawilda.topics.awilda import Awilda, Document
from coawilda.topics.config import TopicConfig

TARGET_RATIO = 20
PEER_ITEMS = 500


def cpu_seconds_each(items, add):
    started = time.process_time()
    for row, item in enumerate(items):
        add(row, item)
    return (time.process_time() - started) / len(items)


def text_of(item):
    return f"{item.title}\n{item.text}"


def time_scikit_learn(items):
    """Its vocabulary is fitted beforehand, for free, and kept small. It detects no drift."""
    vectoriser = CountVectorizer(stop_words="english", min_df=2, max_features=10_000).fit(map(text_of, items))
    lda = LatentDirichletAllocation(TopicConfig().count, total_samples=len(items), random_state=0)

    def add(_, item):
        counts = vectoriser.transform([text_of(item)])
        lda.partial_fit(counts).transform(counts)

    return cpu_seconds_each(items[:PEER_ITEMS], add)


def time_awilda(items):
    """Tokenising, both models, detection and retraining."""
    awilda = Awilda(TopicConfig())
    awilda.warm_up()
    return cpu_seconds_each(
        items, lambda row, item: awilda.add(Document(row, item.item_id, awilda.tokeniser(text_of(item)), 0.0, row))
    )


def time_recommender(items):
    """All that, and the catalogue and the default model."""
    recommender = Recommender()
    recommender.warm_up()
    return cpu_seconds_each(
        items,
        lambda _, item: recommender.add_item(item.item_id, title=item.title, text=item.text, timestamp=item.timestamp),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="holds an items.csv; by default, generated news")
    folder = parser.parse_args().folder
    stream = read_stream(items=f"{folder}/items.csv") if folder else news_stream(items=10_000, interactions=0)
    items = [event for event in stream if isinstance(event, Item)]
    words = sum(len(text_of(item).split()) for item in items) / len(items)
    print(f"{len(items):,} items of {words:.0f} words on average; CPU time")

    peer, alone, whole = time_scikit_learn(items), time_awilda(items), time_recommender(items)
    for name, seconds in {"scikit-learn": peer, "Awilda.add": alone, "Recommender.add_item": whole}.items():
        print(f"{name:22}{1 / seconds:8,.0f} items/s{seconds * 1e6:8,.0f} µs each{peer / seconds:7.1f}×")
    sys.exit(0 if peer / whole >= TARGET_RATIO else f"below the target of {TARGET_RATIO}×")


if __name__ == "__main__":
    main()
