"""Prints the events a second of rtrec's bulk load, with its server's model. Run it where rtrec is installed."""

import sys
import time

import pandas as pd
from rtrec.models import SLIM
from rtrec.recommender import Recommender

rows = pd.read_csv(f"{sys.argv[1]}/interactions.csv")
frame = pd.DataFrame({"user": rows.user_id, "item": rows.item_id, "tstamp": rows.timestamp, "rating": 1.0})
started = time.perf_counter()
Recommender(SLIM(min_value=-5, max_value=10, decay_in_days=365)).bulk_fit(frame)
print(len(frame) / (time.perf_counter() - started))
