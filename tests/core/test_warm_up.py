import subprocess
import sys

PROGRAM = """
import gc, io
from numba.core.dispatcher import Dispatcher
from coawilda import Config, Interaction, Item, Recommender
from tests.support.events import START, unruly_events

def compiled():
    kernels = [found for found in gc.get_objects() if isinstance(found, Dispatcher)]
    return {(k.__name__, str(signature)) for k in kernels if "coawilda" in k.__module__ for signature in k.signatures}

recommender = Recommender(config=Config(max_items=1500))
recommender.warm_up()
before = compiled()
recommender.apply(Item(f"x{n}", f"Widget {n}", categories=("c",), timestamp=int(START)) for n in range(1400))
recommender.apply(unruly_events(3000))
file = io.BytesIO()
recommender.save(file)
recommender = Recommender.load(file)
recommender.apply(Interaction(f"u{n % 90}", f"x{n}") for n in range(900))
cursor = recommender.recommend("u1").cursor
for options in ({"cursor": cursor}, {"category": "c", "diversity": 0.5}, {"explain": True, "include_seen": True}):
    recommender.recommend("u1", recent_items=["x1"], **options)
    recommender.similar("x800", **options)
    recommender.trending(**options)
recommender.recommend("u1", only_seen=True, seen_types=["purchase"], context={"device": "phone"})
recommender.recommend("u1", candidates=["x1", "x1000", "/junk/2999", "unknown"], ranker="newest")
recommender.rank("u1", "x5", None)
print(len(before), compiled() - before)
"""


def test_nothing_is_compiled_after_warming_up(pytestconfig):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=pytestconfig.rootpath, text=True)
    count, later = printed.strip().split(" ", 1)
    assert int(count) > 20
    assert later == "set()"
