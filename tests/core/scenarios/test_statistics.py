import numpy as np
import pytest

from coawilda.scenarios.statistics import GROUPS, Sample, lift
from loadtest.false_alarms import Site, rates


@pytest.mark.parametrize(
    "site", [Site(), Site(share=0.05), Site(share=0.1, later_share=0.5), Site(reported=0.05), Site(reported=0)]
)
def test_equal_variants_seldom_raise_an_alarm_although_the_report_is_read_daily(site):
    outcome = rates(site._replace(users=1000, days=14), tests=60)
    assert outcome.is_wrong <= 0.05
    assert outcome.split_was_off == 0


@pytest.mark.parametrize("reported", [1, 0.05, 0])
def test_a_real_lift_is_found_and_measured_however_many_impressions_come(reported):
    outcome = rates(Site(users=5000, days=10, lift=0.6, reported=reported), tests=20)
    assert outcome.found_more_clicks >= 0.9
    assert outcome.is_wrong <= 0.05


def test_a_variant_with_no_clicks_at_all_can_lose_and_be_beaten():
    none, some = Sample(np.zeros(GROUPS), np.ones(GROUPS)), Sample(np.arange(GROUPS) % 2.0, np.ones(GROUPS))
    loss, gain = lift([(some, none)], 0.05), lift([(none, some)], 0.05)
    assert (loss.estimate, loss.significant) == (-1, True)
    assert (gain.estimate, gain.high, gain.significant) == (None, None, True)


def test_what_rounding_leaves_of_erased_sales_is_no_baseline():
    left, some = np.zeros(GROUPS), np.ones(GROUPS)
    left[0] = 0.1 + 0.2 - 0.1 - 0.2
    assert lift([(Sample(left, some), Sample(some, some))], 0.05).estimate is None
