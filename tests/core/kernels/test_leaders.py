import random

import numpy as np

from coawilda.kernels.leaders import BOARD, LEADERS, drop, promote


def test_a_board_holds_the_highest_keys_in_order():
    chance, boards, keys = random.Random(0), np.zeros(1, BOARD), [0.0] * 3000
    for _ in range(20_000):
        row = chance.randrange(3000)
        before, keys[row] = keys[row], keys[row] + chance.choice([1, 1, 2.5])
        promote(boards, 0, row, before, keys[row])
    rows = boards[0]["rows"].tolist()
    assert len(set(rows)) == LEADERS
    assert [keys[row] for row in rows] == sorted(keys, reverse=True)[:LEADERS]

    drop(boards, np.arange(3000) % 2 == 0)
    assert boards[0]["rows"][: boards[0]["length"]].tolist() == [row for row in rows if row % 2]
