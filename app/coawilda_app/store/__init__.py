"""A store is a log and its snapshots. It orders and keeps bytes, and knows nothing of what they mean."""

from coawilda_app.store.base import Store
from coawilda_app.store.settings import StoreSettings
from coawilda_app.store.sqlite import SqliteStore
lazy from coawilda_app.store.redis import RedisStore  # slow to import


def open_store(settings: StoreSettings) -> Store:
    if settings.redis_url is None:
        return SqliteStore(settings.data_dir, settings.store_timeout_seconds)

    return RedisStore(settings.redis_url.get_secret_value(), settings)
