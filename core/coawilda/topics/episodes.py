"""What is reported about drift and topics. Snapshots store episodes by field name."""

from typing import Literal

from msgspec import Struct


class WordChange(Struct, frozen=True):
    """The share of documents that held a word, either side of a cut."""

    word: str
    before: float
    after: float


class TopicChange(Struct, frozen=True):
    """A topic's mean proportion either side of a cut, and its words at the time."""

    topic: int
    words: tuple[str, ...]
    before: float
    after: float


class Episode(Struct, frozen=True, kw_only=True):
    """One detected change: in the items' text, or in how users behave."""

    kind: Literal["text", "behaviour"] = "text"
    time: float  # when it was detected
    position: int  # events applied by then
    began_time: float | None = None  # when it most likely began, which for a slight change is much earlier
    detector: str
    size_before: int
    size_after: int
    mean_before: float
    mean_after: float
    document: int | None = None  # the number, from 1, of the document that raised the alarm
    began_document: int | None = None  # the number of the first document after the change
    retrained: tuple[str, ...] = ()
    retrained_on: int = 0  # documents
    rising_words: tuple[WordChange, ...] = ()
    falling_words: tuple[WordChange, ...] = ()
    rising_topics: tuple[TopicChange, ...] = ()
    falling_topics: tuple[TopicChange, ...] = ()
    examples_before: tuple[str, ...] = ()  # item ids
    examples_after: tuple[str, ...] = ()


class DetectorStatus(Struct, frozen=True):
    name: str
    width: int
    mean: float


class Status(Struct, frozen=True):
    documents: int
    fitted: bool
    drifts: int
    retrainings: int  # since the first fit, whether after a drift or as text accumulated
    window: int  # documents in ADWIN's window
    log_likelihood_per_word: float | None  # the mean over that window
    vocabulary: int
    detectors: tuple[DetectorStatus, ...]


class Point(Struct, frozen=True):
    """A document's likelihood under the detection model."""

    document: int
    time: float
    log_likelihood_per_word: float


class Topic(Struct, frozen=True):
    topic: int
    share: float
    words: tuple[str, ...]
