import numpy as np
import pytest

from coawilda.data.users import Users


@pytest.mark.parametrize("order", ["random", "rising", "against the sample"])
@pytest.mark.parametrize(("rows", "count"), [(17, 1), (5000, 312)])
def test_the_idlest_users_are_found_exactly(order, rows, count):
    users, chance = Users(), np.random.default_rng(0)
    users.reserve(rows)
    for row in range(rows):
        users.ids.add(str(row))
    active = 1 + (chance.permutation(rows) if order == "random" else np.arange(rows))
    if order == "against the sample":
        active = np.where(np.arange(rows) % 101, active + rows, active)
    active[chance.random(rows) < 0.1] = 0
    users.table["active"][:rows] = active
    assert sorted(active[users.idlest(count)]) == sorted(active[active > 0])[:count]
