"""The business rules as stages, each drawing on the one before: filter, boost, distinct, diversity, pin."""

import math
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from coawilda.data.attributes import CATEGORIES
from coawilda.data.facts import Facts
from coawilda.filters.columns import is_among
from coawilda.filters.language import NO_FILTER, AnyOf, Exceeds, Filter, Not, Number, Term, conjunction
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows
from coawilda.kernels.jit import kernel
from coawilda.pauses import may_pause
from coawilda.pipeline.diversity import Likeness, choices_for, diverse_places
from coawilda.pipeline.lists import Reason
from coawilda.pipeline.pipeline import SCANNED_SELECTION, Scored, best_scored
from coawilda.pipeline.query import Request
from coawilda.pipeline.rules import LOG_UNIT, Boost, Rules

_DISTINCT_DEPTH = 3  # times the length; looking further down one list is cheaper than asking for another
_DISTINCT_DEEPEST = 4000
_SPARE = 0.2  # of a short list: this far down, it still misses little
_LEAST_COUNT = 0.001  # of the leader's


class Scale(Enum):
    """What a ranker's scores are, which decides how a boost's factor applies to them."""

    LOG = auto()  # of how likely each item is to be chosen
    LOG_COUNT = auto()  # no factor would lift a count of 0, so a favoured item is taken to have a small one
    UNKNOWN = auto()  # the candidates' deviation stands for a factor of e


class Found(NamedTuple):
    """Items and their scores."""

    rows: Rows
    scores: Floats

    def at(self, places: Array | list[int] | slice) -> Found:
        return Found(self.rows[places], self.scores[places])

    def best(self, count: int) -> Found:
        return Found(*best_scored(self.rows, self.scores, count))


class Page(Struct, gc=False):
    rows: Rows
    scores: Floats
    has_more: bool
    scored: Scored  # what the ranker gave before any rule but the filter
    pinned: Rows = NO_ROWS


class Reranker:
    """Makes one page of one list, from a ranker whose scores do not depend on the other candidates."""

    def __init__(self, facts: Facts, rules: Rules, top: Callable[[Request], Scored], scale: Scale) -> None:
        self._facts, self._rules, self._top, self._scale = facts, rules, top, scale
        self._first: Scored | None = None
        self._score_per_weight, self._floor = 1 / LOG_UNIT, -math.inf

    def page(self, request: Request, likeness: Callable[[], Likeness]) -> Page:
        rules, length, selection = self._rules, request.length, self._rules.selection
        if not rules.reranks:
            scored = self._top(self._narrowed(request, selection))
            return Page(scored.rows, scored.scores, len(scored.rows) < len(scored.candidates), scored)

        pins, scored_pins = self._pins(request, selection)
        pinned = NO_ROWS if scored_pins is None else scored_pins.candidates
        if pins:
            request = request._replace(excluded=np.concatenate([request.excluded, pinned]))
        # One more than is needed tells whether there is a next page.
        request = request._replace(length=choices_for(length) if rules.diversity else length + 1)
        found = self._distinct(request, selection, pinned) if rules.distinct else self._boosted(request, selection)
        has_more = len(found.rows) + len(pins) > length
        if rules.diversity:
            found = found.at(diverse_places(found.rows, length, rules.diversity, likeness()))
        found = _with_pins(found, pins, length) if pins else found.at(slice(length))
        assert self._first is not None
        scored = self._first if len(self._first.rows) or scored_pins is None else scored_pins
        return Page(found.rows, found.scores, has_more, scored, pinned)

    def with_rules(self, page: Page, reasons: list[Reason]) -> list[Reason]:
        """The ranker's reasons for a page, with the part that pins and boosts had."""
        if not (self._rules.boost or len(page.pinned)):
            return reasons
        pinned, unaided = set(page.pinned.tolist()), set(page.scored.rows[: len(page.rows)].tolist())
        lifts, amended = (self._weights(page.rows) * self._score_per_weight).tolist(), []
        for row, lift, reason in zip(page.rows.tolist(), lifts, reasons, strict=True):
            main = "pinned" if row in pinned else "boosted" if lift > 0 and row not in unaided else reason.main
            amended.append(replace(reason, signals=reason.signals | ({"boost": lift} if lift else {}), main=main))
        return amended

    def _weights(self, rows: Rows) -> Array:
        """The log of each row's factor, times LOG_UNIT."""
        totals = np.zeros(len(rows), np.int64)
        for boost, mask in zip(self._rules.boost, self._boost_masks, strict=True):
            _add_weight(totals, mask, rows, boost.weight)
        return totals

    @cached_property
    def _boost_masks(self) -> list[Array]:
        facts = self._facts
        return [facts.index.mask(boost.filter, facts.item_rows, facts.now) for boost in self._rules.boost]

    def _narrowed(self, request: Request, node: Filter) -> Request:
        facts = self._facts
        if node == NO_FILTER or facts.item_rows == 0:
            return request
        return request._replace(selection=facts.index.select(node, facts.item_rows, facts.now))

    def _boosted(self, request: Request, node: Filter, spare: float = 0) -> Found:
        """The best by boosted score, wherever in the ranker's own order they lie.

        An item that the ranker never scored is taken to be no better than the last that it gave, so it can get in only
        with a large enough boost. The ranker is asked again among such items, until none can be left. With no
        boosts, it gives more than was asked for, up to the `spare` share of all that the ranker scored.
        """
        asked, boosts = self._narrowed(request, node), self._rules.boost
        scored = self._top(asked)
        if self._first is None:
            self._calibrate(scored)
        if not boosts:
            count = min(int(spare * len(scored.candidates)), 4 * request.length)
            is_enough = count <= len(scored.rows)
            return Found(*scored[:2]) if is_enough else Found(scored.candidates, scored.candidate_scores).best(count)
        highest, found = sum(max(boost.weight, 0) for boost in boosts), Found(NO_ROWS, np.zeros(0, np.float32))
        while len(scored.rows):
            weights = self._weights(scored.candidates)
            scores = _with_boosts(scored.candidate_scores, weights, self._floor, self._score_per_weight)
            found = _best_of(found, Found(scored.candidates, scores).best(request.length), request.length)
            if len(scored.rows) < request.length or 0 < asked.selection.size <= SCANNED_SELECTION:
                break
            needed = (found.scores.item(-1) - max(scored.scores.item(-1), self._floor)) / self._score_per_weight
            # Rounded down to a boost that occurs, so that the index meets the same few filters again.
            levels = (0, *(boost.weight for boost in boosts))
            level = max([_rounded_down(needed, weights), *(level for level in levels if level <= needed)])
            if max(level, needed) >= highest:
                break
            asked = self._narrowed(request, conjunction((node, _boosted_beyond(boosts, level))))
            scored = self._top(asked)
        return found

    def _calibrate(self, scored: Scored) -> None:
        self._first = scored
        if self._scale is Scale.LOG_COUNT and len(scored.rows):
            self._floor = scored.scores.item(0) + math.log(_LEAST_COUNT)
        elif self._scale is Scale.UNKNOWN and len(scored.rows):
            self._score_per_weight *= float(scored.candidate_scores.std()) or 1

    def _distinct(self, request: Request, node: Filter, pinned: Rows) -> Found:
        """The best item for each value. Where a few values fill the top, it asks again without them."""
        assert self._rules.distinct is not None
        taken, length = _Values(self._facts, self._rules.distinct), request.length
        for row in [*pinned.tolist(), *self._rows_served(request).tolist()]:
            taken.take(row)
        kept, request = list[Found](), request._replace(length=_DISTINCT_DEPTH * length)
        while True:
            if kept:
                found = self._boosted(request, conjunction((node, Not(taken.filter()))), _SPARE)
            else:  # far down a plain list come only best-sellers, not the best of each other value
                found = self._boosted(request, node)
            free = (place for place, row in enumerate(found.rows.tolist()) if taken.take_if_free(row))
            places = list(islice(free, length))
            kept.append(found.at(places))
            length -= len(places)
            if length == 0 or len(found.rows) < request.length:
                return Found(*map(np.concatenate, zip(*kept, strict=True)))
            excluded = np.concatenate([request.excluded, kept[-1].rows])
            deeper = _DISTINCT_DEPTH * length if len(kept) == 1 else 2 * request.length
            request = request._replace(excluded=excluded, length=min(deeper, _DISTINCT_DEEPEST))

    def _rows_served(self, request: Request) -> Array:
        if len(request.served) == 0:
            return NO_ROWS
        keys = self._facts.catalogue.table["key"][: self._facts.item_rows]
        return np.flatnonzero(is_among(keys.astype(np.float64), request.served.tolist()))

    def _pins(self, request: Request, node: Filter) -> tuple[list[tuple[int, int]], Scored | None]:
        """The pins still to be served, as places from this page's start and rows; and the ranker's view of them.

        A pin overrides the ranking and what the user has had, but nothing else that keeps an item out.
        """
        known = self._facts.catalogue.ids.rows
        positions = {known[pin.item_id]: pin.position for pin in self._rules.pin if pin.item_id in known}
        if not positions:
            return [], None
        rows = np.array(list(positions), np.int32)
        if request.is_reranking:
            rows = rows[np.isin(rows, request.given)]
        wanted = admitting_seen(request)._replace(is_reranking=True, given=rows, length=1)
        scored = self._top(self._narrowed(wanted, node))
        return sorted((positions[row] - 1 - len(request.served), row) for row in scored.candidates.tolist()), scored


class _Values:
    """The values of one attribute that a list already has. An item with a list of values takes them all."""

    def __init__(self, facts: Facts, name: str) -> None:
        self._stored, self._name = facts.catalogue.stored, name
        self._terms: set[Term] = set()
        self._numbers: set[Number] = set()

    def take_if_free(self, row: int) -> bool:
        may_pause()
        taken, values = self._of(row)
        if is_free := taken.isdisjoint(values):
            taken.update(values)
        return is_free

    def take(self, row: int) -> None:
        taken, values = self._of(row)
        taken.update(values)

    def filter(self) -> Filter:
        return AnyOf(self._name, frozenset(self._terms), frozenset(self._numbers))

    def _of(self, row: int) -> tuple[set[Any], tuple[Any, ...]]:
        item = self._stored(row)
        if item is not None and self._name == CATEGORIES:
            return self._terms, item.categories
        value = item.attributes.get(self._name, ()) if item and item.attributes else ()
        if isinstance(value, tuple):
            return self._terms, value
        return self._terms if isinstance(value, str | bool) else self._numbers, (value,)


def admitting_seen(request: Request) -> Request:
    """A request under which pinned items are eligible."""
    return request._replace(include_seen=True, only_seen=False)


@kernel
def _add_weight(totals: Array, mask: Array, rows: Rows, weight: int) -> None:
    for place in range(len(rows)):
        totals[place] += weight * mask[rows[place]]


@kernel
def _with_boosts(scores: Floats, weights: Array, floor: float, score_per_weight: float) -> Floats:
    boosted = np.empty(len(scores), np.float32)
    for place in range(len(scores)):
        score = max(scores[place], floor) if weights[place] > 0 else scores[place]
        boosted[place] = score + weights[place] * score_per_weight
    return boosted


@kernel
def _rounded_down(wanted: float, weights: Array) -> int:
    """The highest of the weights that is no more than `wanted`, or else the lowest."""
    level = weights[0]
    for weight in weights:
        is_closer = level < weight <= wanted or (weight < level and level > wanted)
        level = weight if is_closer else level
    return int(level)


def _boosted_beyond(boosts: tuple[Boost, ...], level: int) -> Filter:
    if len(boosts) == 1:
        return boosts[0].filter if boosts[0].weight > 0 else Not(boosts[0].filter)
    return Exceeds(tuple(boost.filter for boost in boosts), tuple(boost.weight for boost in boosts), level)


def _best_of(first: Found, second: Found, length: int) -> Found:
    if len(first.rows) == 0:
        return second
    known = set(first.rows.tolist())
    fresh = second.at([place for place, row in enumerate(second.rows.tolist()) if row not in known])
    return Found(np.concatenate([first.rows, fresh.rows]), np.concatenate([first.scores, fresh.scores])).best(length)


def _with_pins(found: Found, pins: list[tuple[int, int]], length: int) -> Found:
    """A pin takes the score of the item that it pushes down, so that sorting by score keeps it in its place."""
    rows, scores, place = found.rows.tolist(), found.scores.tolist(), -1
    for wanted, row in pins:
        place = min(max(wanted, place + 1), len(rows))
        rows.insert(place, row)
        scores.insert(place, scores[min(place, len(scores) - 1)] if scores else 0.0)
    return Found(np.array(rows[:length], np.int32), np.array(scores[:length], np.float32))
