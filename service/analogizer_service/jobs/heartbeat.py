"""How trainers show that they are alive. DBOS does not notice when one dies."""

import math
import time

import sqlalchemy as sa

from analogizer_service.store.database import Database
from analogizer_service.store.schema import trainers

BEAT_SECONDS = 1.0
DEAD_AFTER_SECONDS = 5.0
_LATE_SECONDS = 2.5


class Heartbeat:
    def __init__(self, database: Database, trainer_id: str) -> None:
        self._database, self._id = database, trainer_id
        self._in_touch_since = -math.inf
        self._last_beat = math.inf

    def beat(self) -> None:
        stale = trainers.c.beat_at < self._database.clock - DEAD_AFTER_SECONDS
        with self._database.write() as connection:
            connection.execute(trainers.delete().where((trainers.c.id == self._id) | stale))
            connection.execute(trainers.insert().values(id=self._id, beat_at=self._database.clock))
        if self._is_late():
            self._in_touch_since = time.monotonic()
        self._last_beat = time.monotonic()

    def seconds_in_touch(self) -> float:
        """Since the last outage or stall. Others' silence means nothing until this is a while."""
        return 0 if self._is_late() else self._last_beat - self._in_touch_since

    def _is_late(self) -> bool:
        return time.monotonic() - self._last_beat > _LATE_SECONDS

    def leave(self) -> None:
        with self._database.write() as connection:
            connection.execute(trainers.delete().where(trainers.c.id == self._id))


def live_trainers(database: Database, connection: sa.Connection) -> set[str]:
    recent = trainers.c.beat_at >= database.clock - DEAD_AFTER_SECONDS
    return set(connection.scalars(sa.select(trainers.c.id).where(recent)))
