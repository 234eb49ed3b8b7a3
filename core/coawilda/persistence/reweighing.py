"""The same facts under other settings. Which items count as seen, liked or disliked depends on the weights."""

from copy import copy

import numpy as np

from coawilda.config import Config
from coawilda.data.facts import Facts
from coawilda.data.feedback import Feedback
from coawilda.data.histories import SEEN_ITEM, sum_up_users
from coawilda.kernels.ragged import Ragged
from coawilda.persistence.records import as_lists, converted, flattened, pairs_of


def with_config(old: Facts, config: Config) -> Facts:
    """The two share all that the settings leave alone, and `old` stays as it is."""
    facts = copy(old)
    facts.config, facts.feedback = config, Feedback.restored(config, old.feedback.state())
    if (config.feedback, config.rating_scale) != (old.config.feedback, old.config.rating_scale):
        facts.users = copy(old.users)
        sum_up_again(facts)
    return facts


def sum_up_again(facts: Facts) -> None:
    """Give the users new lists of seen items, which agree with their histories under the present weights."""
    users, count = facts.users, len(facts.users.ids.names)
    seen, owners = flattened(users.seen, count)
    events, event_owners = flattened(users.histories, count)
    pairs, places = np.unique(pairs_of(events, event_owners), return_index=True)
    unseen = np.sort(places[~np.isin(pairs, pairs_of(seen, owners))])  # those of types that weighed nothing
    seen, owners = np.append(seen, converted(events[unseen], SEEN_ITEM)), np.append(owners, event_owners[unseen])

    users.seen = Ragged(SEEN_ITEM)
    users.lists = users.lists | {"seen": users.seen}
    users.seen.restore(as_lists(seen, owners, count))
    sum_up_users(facts.arrays().histories, np.arange(count, dtype=np.int32))
