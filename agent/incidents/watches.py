"""A watch on a symptom. Each check is a delayed inbox item, so it survives a restart."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from agent.health.recovery import Confirm, Recovery, measure
from agent.wording import plain
from stores.db.inbox import Item
from stores.db.journal import Entry
from stores.prometheus.store import MetricStore
from stores.types.evidence import Symptom
from stores.types.telemetry import HOUR

WATCH_SECONDS = 4 * HOUR
LONGEST_INTERVAL = 30


class Watch(BaseModel):
    """A request to post when a symptom recovers, or at `until` if it has not."""

    id: str
    thread: str
    symptom: Symptom
    # When the trouble began, and a moment at which it was seen.
    since: float
    bad_at: float
    until: float

    @property
    def name(self) -> str:
        return f"{plain(self.symptom.service.name)} {plain(self.symptom.label)}"

    @property
    def interval(self) -> float:
        return min(self.symptom.lookback / 2, LONGEST_INTERVAL)

    @property
    def ending_key(self) -> str:
        return f"watch:{self.id}:ended"

    async def measure(self, metrics: MetricStore, confirm: Confirm, now: float) -> Recovery:
        since, before_at = self.since, self.bad_at
        found = await measure(metrics, self.symptom, since=since, now=now, before_at=before_at)
        return await confirm(found, self.symptom, now)

    def check(self, number: int) -> Item:
        payload = {"watch": self.model_dump(mode="json"), "number": number}
        return Item(f"watch:{self.id}", f"watch:{self.id}:{number}", "check", payload)

    def note(self, turn: str, user: str) -> Entry:
        """Returns the journal entry which records that `user` asked for this watch."""
        text = f"Code is watching {self.name}, and will post when it recovers."
        data = {"watch": self.model_dump(mode="json"), "user": user}
        return Entry(f"{turn}:watch", "note", text, data=data)


@dataclass(frozen=True, slots=True)
class WatchState:
    watch: Watch
    # Those who asked for it.
    users: list[str]
    ended_at: float | None
    saw_recovery: bool


def ending_note(watch: Watch, text: str, now: float, *, recovered: bool = False) -> Entry:
    return Entry(watch.ending_key, "note", text, data={"recovered": recovered}, at=now)


def watch_states(entries: Sequence[Entry]) -> list[WatchState]:
    """Returns the watches recorded in the journal, oldest first."""
    by_key = {each.key: each for each in entries}
    asked: dict[str, list[Entry]] = {}
    for entry in entries:
        if "watch" in entry.data:
            asked.setdefault(entry.data["watch"]["id"], []).append(entry)
    states = []
    for notes in asked.values():
        watch = Watch.model_validate(notes[0].data["watch"])
        users = list(dict.fromkeys(each.data["user"] for each in notes))
        end = by_key.get(watch.ending_key)
        recovered = bool(end and end.data.get("recovered"))
        states.append(WatchState(watch, users, end.at if end else None, recovered))
    return states
