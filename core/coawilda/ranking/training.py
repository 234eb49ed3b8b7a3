"""The blend as the writer sees it: which interactions become examples, and for which of its two rankers."""

from typing import NamedTuple

import numpy as np
from numba import literal_unroll

from coawilda.data.clock import lateness
from coawilda.data.exposure import SHOWN_ITEM, list_length, showing_behind
from coawilda.data.facts import FactArrays, row_end, time_of
from coawilda.data.histories import is_recorded, place_of
from coawilda.kernels.arrays import Array, Doubles, Record, Rows
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.numeric import wide
from coawilda.kernels.ragged import values_of
from coawilda.kernels.structs import struct
from coawilda.kernels.top_k import place_of_row
from coawilda.pipeline.pipeline import Scorer, short_list
from coawilda.pipeline.query import context_of, query_for, query_of, request_before
from coawilda.ranking.baseline import classes_of, count_click, count_impression, user_factor
from coawilda.ranking.choices import is_due, kind_of, train_on_choice, wants_seen
from coawilda.ranking.clicks import (
    CLICKED,
    EARLY,
    PASSED,
    add_example,
    click_example,
    count_liking,
    count_list,
    is_sampled,
    show_example,
    train_on_clicks,
)
from coawilda.ranking.exploration import count_choice, count_foresight, draw_key, loop_closure
from coawilda.ranking.scoring import BlendScorer, describe
from coawilda.steps import OUTCOME, Outcomes, Query, Steps

LONGEST_LIST = 128
_LIST_LENGTH = 10  # of the list whose candidates an example is chosen among
_MOST_RIVALS = 500  # a short list of twice as many is thinned


@struct
class BlendTrainer(NamedTuple):
    """Impressions wait in `open_list` until their list is whole, which shows when something else comes."""

    scorer: Scorer  # whose state is a `BlendScorer`
    baseline: Doubles
    open_list: Array  # of the impressions' touches, each with its showing
    open_showings: Array
    open_length: Array

    def look_ahead(self, facts: FactArrays, closed: Array, touches: Array, serial: int, received: float) -> int:
        """Train on what is about to be recorded. Returns how many touches may be recorded before `train`."""
        touch, length = touches[0], self.open_length[0]
        kind = facts.histories.feedback[touch.type]
        if length and not (kind.is_impression and _continues(facts, self.open_list[length - 1], touch, length)):
            _close_list(self, facts, serial)
        if kind.weight > 0 and not touch.is_erasure and not _is_retry(facts, touch):
            _train_on_liking(self, facts, closed, touch, serial, received)
        return min(row_end(touches, 0), LONGEST_LIST - self.open_length[0]) if kind.is_impression else 1

    def train(self, facts: FactArrays, touches: Array, showings: Array, steps: Steps) -> None:
        if facts.histories.feedback[touches[0].type].is_impression:
            open_list, open_showings, length = self.open_list, self.open_showings, self.open_length[0]
            time = time_of(facts.clock, touches[0])
            for place in range(len(touches)):
                if not showings[place].is_repeated:
                    open_list[length], open_showings[length] = touches[place], showings[place]
                    open_list[length].time, open_list[length].place = time, 0
                    length += 1
            self.open_length[0] = length
        if len(steps):
            _learn(self.scorer.state, steps)
            if steps[0].weight > 0:
                _count_liking(self, facts, steps[0], touches[0].list_key != 0)


@inline
def _is_retry(facts: FactArrays, touch: Record) -> bool:
    events = values_of(facts.histories.events, touch.user_row)
    return bool(touch.tag != 0 and is_recorded(events, touch.item_row, touch.time, touch.tag))


@inline
def _continues(facts: FactArrays, last: Record, touch: Record, length: int) -> bool:
    is_same = last.user_row == touch.user_row and last.list_key == touch.list_key and not touch.starts_list
    return bool(is_same and length < LONGEST_LIST and abs(time_of(facts.clock, touch) - last.time) < 1)


@jitable
def _train_on_liking(
    trainer: BlendTrainer, facts: FactArrays, closed: Array, touch: Record, serial: int, received: float
) -> None:
    scorer, time = trainer.scorer.state, time_of(facts.clock, touch)
    rankers, seen = scorer.rankers, values_of(facts.histories.seen, touch.user_row)
    if lateness(facts.clock[0], time) > 0:  # its features would be those of another time
        return
    if showing_behind(values_of(facts.exposures.shown, touch.user_row), touch.item_row, time) >= 0:
        return  # it was chosen from a list, which trains the other ranker
    kind = kind_of(seen, facts.clock[0].present)
    may_be_early = facts.totals[0].impressions > 0 and is_sampled(rankers.clicks, touch.user_row)
    is_example = is_due(rankers.choices, kind, loop_closure(rankers.exploration.loop))
    if not (is_example or may_be_early):
        return

    is_repeat = place_of(seen, touch.item_row) >= 0
    include_seen = wants_seen(rankers.choices, is_repeat) if is_example else True
    request = request_before(facts, touch, _LIST_LENGTH, serial, received, 0.0, include_seen)
    if is_example:
        query, candidates = short_list(facts, closed, trainer.scorer, request)
        place, above = place_of_row(candidates, touch.item_row), _LIST_LENGTH
        if place >= 0 and len(candidates) > 1:
            stride = max(1, len(candidates) // _MOST_RIVALS)
            rivals = candidates[place % stride :: stride].copy()
            active = describe(scorer, query, rivals)
            above = train_on_choice(rankers.choices, kind, scorer.table, active, len(rivals), place // stride)
        if len(candidates) > 4 * _LIST_LENGTH and not is_repeat:
            count_foresight(rankers.exploration, above < _LIST_LENGTH)
    else:
        query = query_for(facts, request)
        trainer.scorer.prepare(scorer, query)
    if may_be_early:  # once the click is learned, its features would give it away
        chosen = np.empty(1, np.int32)
        chosen[0] = touch.item_row
        active = describe(scorer, query, chosen)
        place = add_example(rankers.clicks, touch.user_row, touch.item_row, scorer.table, active, wide(0))
        rankers.clicks.examples[place].state = EARLY


@jitable
def _count_liking(trainer: BlendTrainer, facts: FactArrays, step: Record, is_tagged: bool) -> None:
    rankers, is_prompted = trainer.scorer.state.rankers, step.clicked_slot >= 0
    if is_prompted:
        shown = values_of(facts.exposures.shown, step.user_row)
        place = place_of(shown, step.item_row)
        entry, length = shown[place], list_length(shown, place)
        age = entry.time - facts.items[step.item_row].born
        count_click(trainer.baseline, classes_of(wide(entry.slot), length, wide(entry.count) - 1, age))
        click_example(rankers.clicks, step.user_row, step.item_row)
        outcomes = np.empty(1, OUTCOME)
        _describe_outcome(outcomes[0], wide(step.item_row), np.float64(entry.time), 0.0, 1.0)
        _observe(trainer.scorer.state, outcomes)
    if (step.fresh or is_prompted) and not step.is_late:
        count_liking(rankers.clicks, int(is_prompted), int(not is_prompted))
        key = draw_key(rankers.exploration, facts.users[step.user_row].key, step.serial - 1)
        count_choice(rankers.exploration, key, step.item_row, is_prompted and is_tagged)
        rankers.exploration.loop[0].users = max(rankers.exploration.loop[0].users, step.user_row)


@jitable
def _close_list(trainer: BlendTrainer, facts: FactArrays, serial: int) -> None:
    scorer, length = trainer.scorer.state, trainer.open_length[0]
    touches, showings, clicks = trainer.open_list[:length], trainer.open_showings[:length], scorer.rankers.clicks
    user_row, time, slots = touches[0].user_row, touches[0].time, wide(showings[-1].slot) + 1
    trainer.open_length[0] = 0
    count_list(clicks, time)
    if is_sampled(clicks, user_row) and lateness(facts.clock[0], time) == 0:
        query, rows = _before_list(facts, touches, showings, serial)
        trainer.scorer.prepare(scorer, query)
        active = describe(scorer, query, rows)
        for column in range(length):
            place = add_example(clicks, user_row, rows[column], scorer.table, active, column)
            state = CLICKED if showings[column].was_clicked else PASSED
            show_example(clicks, place, state, wide(showings[column].slot), slots)
            clicks.examples[place].size = length * (column == 0)
        train_on_clicks(clicks, length)
    _observe(scorer, _count_outcomes(trainer, facts, touches, showings))


@inline
def _count_outcomes(trainer: BlendTrainer, facts: FactArrays, touches: Array, showings: Array) -> Outcomes:
    """Enter a list in the baseline, which tells the clicks that each of its items should expect."""
    baseline, items, rankers = trainer.baseline, facts.items, trainer.scorer.state.rankers
    time, slots, outcomes = touches[0].time, wide(showings[-1].slot) + 1, np.empty(len(touches), OUTCOME)
    shown, evidence = values_of(facts.exposures.shown, touches[0].user_row), rankers.exploration.evidence
    user = user_factor(baseline, shown[: max(len(shown) - len(touches), 0)])
    for column in range(len(touches)):
        row, showing = wide(touches[column].item_row), showings[column]
        passes = 0 if showing.earlier_clicked else wide(showing.earlier_count)
        classes = classes_of(wide(showing.slot), slots, passes, time - items[row].born)
        expected = count_impression(baseline, classes, user)
        evidence[row] += expected
        if showing.was_clicked:
            count_click(baseline, classes)
            count_liking(rankers.clicks, 1, -1)
            rankers.exploration.loop[0].tagged += touches[column].list_key != 0
        _describe_outcome(outcomes[column], row, time, expected, 1.0 * showing.was_clicked)
    return outcomes


@inline
def _describe_outcome(outcome: Record, item_row: int, time: float, expected: float, clicks: float) -> None:
    outcome.item_row, outcome.time, outcome.expected, outcome.clicks = item_row, time, expected, clicks


@jitable
def _learn(scorer: BlendScorer, steps: Steps) -> None:
    signals = scorer.signals
    for signal in literal_unroll(signals):
        signal.learn(signal.state, steps)


@jitable
def _observe(scorer: BlendScorer, outcomes: Outcomes) -> None:
    signals = scorer.signals
    for signal in literal_unroll(signals):
        signal.observe(signal.state, outcomes)


@kernel
def _before_list(facts: FactArrays, touches: Array, showings: Array, serial: int) -> tuple[Query, Rows]:
    """The user as they were before a list that has just been recorded, and the list's rows."""
    user_row, time = touches[0].user_row, touches[0].time
    seen, shown = values_of(facts.histories.seen, user_row), values_of(facts.exposures.shown, user_row)
    rows, cut = np.empty(len(touches), np.int32), len(seen)
    while cut and seen[cut - 1].time > time:
        cut -= 1
    for column in range(len(rows)):
        rows[column] = touches[column].item_row
        clicked = place_of(seen, rows[column]) if showings[column].was_clicked else -1
        cut = min(cut, clicked) if clicked >= 0 else cut

    earlier, count = np.empty(len(shown), SHOWN_ITEM), 0
    for place in range(len(shown)):
        earlier[count] = shown[place]
        column = -1
        for each in range(len(rows) - 1 if place >= len(shown) - len(rows) else -1, -1, -1):
            column = each if rows[each] == shown[place].item_row else column
        if column >= 0:
            entry, showing = earlier[count], showings[column]
            entry.count, entry.time, entry.slot = showing.earlier_count, showing.earlier_time, showing.earlier_slot
            entry.is_clicked = showing.earlier_clicked
        count += earlier[count].count > 0
    return query_of(facts, wide(user_row), seen[:cut], earlier[:count], serial, True, context_of(touches[0])), rows
