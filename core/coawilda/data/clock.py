"""Stream time: the date of the latest interaction.

A backfill never pulls it back. It only returns from a leap that a few wrong dates caused, which shows when the stream
carries on from where it was before them.
"""

from coawilda.kernels.arrays import Array, Record, record_type
from coawilda.kernels.jit import inline

SLACK = 3600.0  # events that arrive out of order by less than this are not late
_SETTLING = 16  # a date can no longer be doubted once this many interactions have followed it
_MOST_DOUBT = 8  # a leap is undone once this many interactions in a row have carried on from before it
_JITTER = 60.0  # by which those may be out of order
_YEAR_1973, _YEAR_2001 = 1e8, 1e9

CLOCK = record_type(
    [
        ("now", "f8"),
        ("present", "f8"),  # the same, except while a leap is in doubt: then, where the stream is carrying on
        ("latest", "f8", (_SETTLING,)),  # the latest values of `now`, in a ring
        ("count", "i8"),  # of those
        ("doubt", "i8"),  # interactions in a row that have carried on from before a leap
        ("is_set", "?"),
    ],
    align=True,
)


def see_item(clocks: Array, date: float) -> None:
    """Until the first dated interaction, the newest item's date is all that is known of the time."""
    if clocks["count"][0] == 0 and (date > clocks["now"][0] or not clocks["is_set"][0]):
        clocks["now"] = clocks["present"] = date
        clocks["is_set"] = True


@inline
def see_interaction(clock: Record, date: float) -> None:
    if clock.count == 0:
        clock.now, clock.is_set = date, True
        for place in range(_SETTLING):
            clock.latest[place] = date
    if date >= clock.now - SLACK:
        clock.now = clock.present = clock.latest[clock.count % _SETTLING] = max(clock.now, date)
        clock.count += 1
        clock.doubt = 0
    elif date >= _settled(clock):
        _doubt(clock, date)


@inline
def rewind(clock: Record, date: float) -> None:
    clock.now, clock.present, clock.doubt = date, date, 0
    for place in range(_SETTLING):
        clock.latest[place] = min(clock.latest[place], date)


@inline
def lateness(clock: Record, date: float) -> float:
    """How far a date lies behind the stream, in seconds. 0 unless it belongs to a backfill."""
    return float(clock.present - date) if clock.count > 0 and date < _settled(clock) - SLACK else 0.0


@inline
def is_from_unset_clock(clock: Record, date: float) -> bool:
    """A device whose clock was never set counts from 1970. So does a log of relative times, but then all of it does."""
    return bool(date < _YEAR_1973 and clock.present > _YEAR_2001)


@inline
def _settled(clock: Record) -> float:
    return float(clock.latest[clock.count % _SETTLING])


@inline
def _doubt(clock: Record, date: float) -> None:
    if clock.doubt == 0 or date < clock.present - _JITTER:  # events in no order are no stream that carries on
        clock.doubt, clock.present = 1, date
    elif date > clock.present:
        clock.doubt, clock.present = clock.doubt + 1, date
    if clock.doubt == _MOST_DOUBT:
        rewind(clock, date)
