import pytest

from coawilda_app.monitoring.budget import Budget


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def spent(budget, clock, cost, gap, offers):
    total = 0
    for _ in range(offers):
        clock.now += gap
        if budget.allows():
            with budget:
                clock.now += cost
            total += cost
    return total


@pytest.mark.parametrize("cost", [1e-4, 1e-2, 0.1])
def test_under_load_it_keeps_to_its_share_whatever_the_work_costs(cost):
    clock = Clock()
    total = spent(Budget(0.04, 0.004, clock), clock, cost, gap=1e-3, offers=50_000)
    assert total / (clock.now - 1000) == pytest.approx(0.04, rel=0.1)


def test_when_idle_it_allows_everything():
    clock = Clock()
    assert spent(Budget(0.04, 0.004, clock), clock, 1e-3, gap=0.1, offers=100) == pytest.approx(0.1)


def test_a_long_rest_saves_only_one_burst():
    clock = Clock()
    budget = Budget(0.04, 0.004, clock)
    clock.now += 3600
    assert spent(budget, clock, 1e-4, gap=0, offers=1000) == pytest.approx(0.004, rel=0.1)
