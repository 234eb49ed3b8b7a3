"""Simulates A/B tests whose report is read every day, and counts how often it is wrong.

    python loadtest/false_alarms.py [--tests 1000]

Users return from day to day, and differ widely in how often they come, click and spend. A test counts as wrong if any
interval of its report, on any day, leaves out the true lift. The sums are filled in directly, which is far quicker than
sending events.
"""

import argparse
from itertools import count
from typing import NamedTuple

import numpy as np

from coawilda.scenarios.experiment import CLICKS, LISTS, SHOWN_CLICKS, SHOWN_USERS, USERS, VALUE, Experiment
from coawilda.scenarios.statistics import GROUPS


class Site(NamedTuple):
    users: int = 5000
    days: int = 30
    share: float = 0.5  # of the second variant
    later_share: float | None = None  # from half-way, when traffic also doubles
    reported: float = 1.0  # of lists have an impression
    lift: float = 0.0  # in clicks, and so in purchases and value


class Outcome(NamedTuple):
    is_wrong: bool
    found_more_clicks: bool
    split_was_off: bool


SITES = {
    "equal variants, 50/50": Site(),
    "the same, 200 users": Site(users=200),
    "the same, for a year": Site(users=1000, days=365),
    "95/5": Site(share=0.05),
    "90/10, then 50/50 as traffic doubles": Site(share=0.1, later_share=0.5),
    "impressions for 5% of lists": Site(reported=0.05),
    "no impressions": Site(reported=0),
    "20% more clicks": Site(lift=0.2),
    "20% more clicks, no impressions": Site(lift=0.2, reported=0),
}


def run_test(site: Site, seed: int) -> Outcome:
    chance, experiment, numbers = np.random.default_rng(seed), Experiment("home", 0), count(1)
    bucket, group = chance.random(site.users), chance.integers(GROUPS, size=site.users)
    visits, click_rate = chance.lognormal(-1.5, 1, site.users), chance.gamma(1, 0.2, site.users)
    budget, purchases = chance.lognormal(3, 1, site.users), experiment.conversion_metric("purchase", "purchase")
    outcomes, share, was_counted = [], site.share, np.zeros((2, site.users), bool)
    for day in range(site.days):
        if day == 0 or (site.later_share and day == site.days // 2):
            share, visits = (site.later_share, 2 * visits) if day else (share, visits)
            experiment.begin_phase({"a": 1 - share, "b": share}, numbers)
            is_second, was_shown = bucket < share, np.zeros(site.users, bool)
        lists, rate = chance.poisson(visits), click_rate * (1 + site.lift * is_second)
        shown = chance.binomial(lists, site.reported)
        shown_clicks = chance.poisson(shown * rate)
        clicks = shown_clicks + chance.poisson((lists - shown) * rate)
        bought = chance.binomial(clicks, 0.2)
        amounts = {LISTS: shown, SHOWN_USERS: (shown > 0) & ~was_shown, CLICKS: clicks, SHOWN_CLICKS: shown_clicks}
        amounts |= {purchases: bought, VALUE: bought * budget * chance.lognormal(0, 0.5, site.users)}
        was_shown |= shown > 0
        for side, arm in enumerate(experiment.phases[-1].values()):
            amounts[USERS] = (is_second == side) & (shown + clicks > 0) & ~was_counted[side]
            was_counted[side] |= amounts[USERS]
            for metric, amount in amounts.items():
                arm.sums[metric] = arm.sums.get(metric, 0) + np.bincount(group, amount * (is_second == side), GROUPS)

        report = experiment.report("a")
        lifts = report.variants["b"].lift
        known = [each for each in (lifts.clicks, lifts.value, *lifts.conversions.values()) if each.low is not None]
        is_wrong = any(site.lift < each.low or (each.high is not None and each.high < site.lift) for each in known)
        outcomes.append((is_wrong, lifts.clicks.significant and lifts.clicks.low > 0, report.split_is_off))
    return Outcome(*np.any(outcomes, axis=0))


def rates(site: Site, tests: int) -> Outcome:
    return Outcome(*np.mean([run_test(site, seed) for seed in range(tests)], axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tests", type=int, default=1000, help="for each site")
    tests = parser.parse_args().tests
    print("| site | ever wrong | ever found more clicks | ever warned of the split |\n|---|---|---|---|")
    for name, site in SITES.items():
        print(f"| {name} |", *(f"{rate:.1%} |" for rate in rates(site, tests)), flush=True)
