"""Prints the visits a second that Vowpal Wabbit serves from Python: it scores 60 candidates, and learns from five."""

import random
import time

from vowpalwabbit import Workspace

VISITS = 3000

chance = random.Random(0)
model = Workspace("--loss_function logistic -q ui -b 22 --quiet")
items = [f"|i i{n} c{n % 20} " + " ".join(f"w{chance.randrange(3000)}" for _ in range(12)) for n in range(10_000)]
started = time.process_time()
for visit in range(VISITS):
    lines = [f"|u u{visit * 7919 % 50_000} {item}" for item in chance.sample(items, 60)]
    for slot, line in enumerate(sorted(lines, key=model.predict)[-5:]):
        model.learn(f"{1 if visit % 3 == 0 and slot == visit % 5 else -1} {line}")
print(VISITS / (time.process_time() - started))
