"""The time, time zone and namespace of a question: the defaults for the tools and the sweep."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from stores.types.telemetry import HOUR, Entity, Window, fits

# How far back a tool reads when neither its call nor the thread's incident gives a time.
DEFAULT_WINDOW = HOUR


@dataclass(frozen=True, slots=True)
class SeenRollout:
    """A rollout that a thread has seen.

    It is stored because Kubernetes loses a revision's time when a rollback reuses it.
    """

    workload: Entity
    revision: int
    time: float
    # It brought back a template that had run before.
    is_return: bool = False
    is_blamed: bool = False

    def is_of(self, workload: Entity) -> bool:
        return self.workload.name == workload.name and fits(self.workload, workload)


@dataclass(frozen=True, slots=True)
class Scope:
    now: float
    # The asker's time zone. Every clock time is read and written in it.
    zone: ZoneInfo
    # What a tool reads when it is given no times.
    window: Window
    # The channel's default namespace, if it has one.
    namespace: str = ""
    rollouts: tuple[SeenRollout, ...] = ()
