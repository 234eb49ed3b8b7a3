import pytest
from pydantic import Field

from coawilda.errors import InputError
from coawilda.evaluation.search_space import search_space
from coawilda.evaluation.tuning import tune
from coawilda.models.base import Params
from tests.support.toy_models import Aim, AimParams, Alike, picks


def around(early, late):
    return picks(lambda chance, position: (early if position < 200 else late) + chance.randint(-2, 2))


def test_it_finds_the_better_setting():
    tuning = tune(around(10, 10), Aim, trials=20)
    assert len(tuning.trials) == 20
    assert tuning.tuned.config.params["aim"] == pytest.approx(10, abs=3)
    assert tuning.tuned.lead_over(tuning.default).low > 0.1


def test_the_part_that_is_reported_plays_no_part_in_the_choice():
    steady, turning = (tune(around(10, late), Aim, trials=8) for late in (10, 45))
    assert turning.trials == steady.trials
    assert turning.tuned.lead_over(turning.default).high < 0


def test_defaults_are_tried_first_even_outside_the_ranges_and_stay_if_best():
    tuning = tune(around(45, 45), Aim, trials=5)
    assert tuning.best == tuning.trials[0]
    assert tuning.best.params == {"aim": 45, "unused": None}
    assert tuning.tuned.config == tuning.default.config


def test_a_setting_holds_its_parameter_fixed():
    tuning = tune(around(10, 10), Aim, settings={"aim": 30}, trials=3)
    assert list(tuning.best.params) == ["unused"]
    assert tuning.tuned.config.params["aim"] == 30


def test_a_model_with_no_ranges_is_refused():
    with pytest.raises(InputError, match="no parameter with a range"):
        tune(around(10, 10), Alike)


def test_wide_ranges_are_logarithmic_and_tables_are_searched_too():
    class Outer(Params):
        rate: float = Field(default=0.1, json_schema_extra={"search": [0.01, 0.2]})
        inner: AimParams = AimParams()

    assert [(name, type(span.low), span.log) for name, span, _ in search_space(Outer())] == [
        ("rate", float, True),
        ("inner.aim", float, False),
        ("inner.unused", int, True),
    ]
