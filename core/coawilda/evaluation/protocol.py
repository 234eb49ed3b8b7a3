"""Which events are scored, and how deeply."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError

_CUTOFFS = (5, 10, 50, 100)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """`start`, `end` and `validate_from` are shares of the stream's interactions."""

    start: float = 0.5  # earlier interactions are only learned
    end: float = 1.0  # later ones are never read
    every: int = 1  # score one in this many of the eligible events
    sample: int | Literal["all"] | None = None  # how many also get a list, and a rank among all items
    top: tuple[int, ...] = ()  # list lengths to report beside 5, 10, 50 and 100
    slates: bool = True  # also reorder the lists that the log's impressions record
    validate_from: float | None = None  # the model as it stands here is also scored on the events up to `start`

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end <= 1:
            raise InputError(f"start and end are shares with 0 <= start < end <= 1, not {self.start} and {self.end}")
        if self.validate_from is not None and not 0 <= self.validate_from < self.start:
            raise InputError(f"validation from {self.validate_from} must begin before the start, {self.start}")
        if self.every < 1:
            raise InputError(f"every must be at least 1, not {self.every}")
        if not (self.sample in (None, "all") or (isinstance(self.sample, int) and self.sample >= 0)):
            raise InputError(f"sample must be a count of events or 'all', not {self.sample!r}")
        if not all(1 <= length <= 1_000_000 for length in self.top):
            raise InputError("top must lie between 1 and 1,000,000")

    @classmethod
    def paper(cls, every: int = 1) -> Protocol:
        """The CoAWILDA paper's: train on 20%, validate on and learn 30%, then test and learn 50% over all items."""
        return cls(validate_from=0.2, start=0.5, sample="all", every=every)

    @property
    def cutoffs(self) -> list[int]:
        return sorted({*_CUTOFFS, *self.top})

    def sample_size(self, scored: int) -> int:
        """By default one in 50, which costs a few per cent, within bounds that suit small and huge streams."""
        if self.sample == "all":
            return scored
        return min(scored, min(max(scored // 50, 100), 2000) if self.sample is None else self.sample)


def count_of(share: float, stream: Stream) -> int:
    """How many interactions make up this share of a stream's."""
    return int(Fraction(str(share)) * stream.interactions)  # as floats, 0.29 * 100 falls short of 29
