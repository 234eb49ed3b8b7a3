"""Keeps live quality and behaviour episodes in the store, so that they survive a restart."""

import logging
from contextlib import suppress

from msgspec import DecodeError, Struct, msgpack

from coawilda_app.engine import Engine
from coawilda_app.monitoring.behaviour import Behaviour, SavedBehaviour
from coawilda_app.monitoring.quality import LiveQuality, SavedQuality
from coawilda_app.store.base import StoreError

logger = logging.getLogger(__name__)

NOTE = "monitoring"


class _Saved(Struct):
    samples: int
    quality: SavedQuality
    behaviour: SavedBehaviour


class History:
    """Loads what an earlier run saved, and saves what is new.

    Which events are sampled depends on the machine's speed, so this cannot be rebuilt from the log. Replicas all
    sample the same events, so any one's history will do, and the last to save wins.
    """

    def __init__(self, quality: LiveQuality, behaviour: Behaviour) -> None:
        self._quality, self._behaviour = quality, behaviour
        self._saved_samples: int | None = None  # None until the store has been read

    async def sync(self, engine: Engine) -> None:
        with suppress(StoreError):  # the engine reports a store that is down, and the next call tries again
            if self._saved_samples is None:
                self._restore(await engine.read_note(NOTE))
            if (samples := self._quality.samples) != self._saved_samples:
                saved = _Saved(samples, self._quality.saved(), self._behaviour.saved())
                await engine.write_note(NOTE, msgpack.encode(saved))
                self._saved_samples = samples

    def _restore(self, data: bytes | None) -> None:
        self._saved_samples = 0
        if data is None:
            return
        try:
            saved = msgpack.decode(data, type=_Saved)
            self._saved_samples = saved.samples
            if saved.samples > self._quality.samples:  # a worker that replaces another has inherited newer figures
                self._quality.restore(saved.quality)
                self._behaviour.restore(saved.behaviour)
        except (DecodeError, KeyError, ValueError) as error:  # it is not worth refusing to start for
            logger.warning("the stored history of live quality is unreadable, so it starts afresh: %s", error)
