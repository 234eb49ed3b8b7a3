"""The built-in signals, by the names that settings and reasons use. A new one needs its file and a line here."""

from coawilda.signals.base import Signal
from coawilda.signals.context import Context
from coawilda.signals.covisits import Covisits
from coawilda.signals.exposure import Exposure
from coawilda.signals.recency import Recency
from coawilda.signals.repeats import Repeats
from coawilda.signals.terms import CategorySimilarity, TextSimilarity
from coawilda.signals.topic_factor import TopicFactor
from coawilda.signals.transitions import Transitions

SIGNALS: dict[str, type[Signal]] = {
    "recency": Recency,
    "topic-factor": TopicFactor,
    "covisits": Covisits,
    "transitions": Transitions,
    "text": TextSimilarity,
    "categories": CategorySimilarity,
    "repeats": Repeats,
    "exposure": Exposure,
    "context": Context,
}
