"""Redacts, numbers and stores each reading that a thread uses as evidence."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from agent.wording import sanitised
from stores.db.evidence import EvidenceStore
from stores.types.evidence import Evidence, Reading


class EvidenceList:
    """Redacts and numbers readings, and keeps them in memory."""

    def __init__(self, turn: str = "") -> None:
        self._turn = turn
        self._last_number = 0
        self._unsaved: list[Evidence] = []
        self._cited: dict[Reading, str] = {}
        self.by_id: dict[str, Evidence] = {}

    def cite(self, reading: Reading) -> str:
        """Adds the reading to the evidence, redacted, and returns its ID."""
        if reading not in self._cited:
            self._last_number += 1
            query = replace(reading.query, text=sanitised(reading.query.text))
            levels = tuple(replace(each, entity=sanitised(each.entity)) for each in reading.levels)
            clean = replace(reading, query=query, text=sanitised(reading.text), levels=levels)
            evidence = Evidence(f"e{self._last_number}", self._turn, clean)
            self._cited[reading] = evidence.id
            self._unsaved.append(evidence)
            self._keep([evidence])
        return self._cited[reading]

    @property
    def evidence(self) -> list[Evidence]:
        """The evidence that is loaded, oldest first."""
        return sorted(self.by_id.values(), key=lambda each: int(each.id[1:]))

    @property
    def of_this_turn(self) -> list[Evidence]:
        return [each for each in self.evidence if each.turn == self._turn]

    def _keep(self, found: list[Evidence]) -> None:
        self.by_id.update((each.id, each) for each in found)


class EvidenceLog(EvidenceList):
    """A thread's stored evidence. It loads only what the turn needs, so long threads stay fast."""

    def __init__(self, store: EvidenceStore, thread: str, turn: str) -> None:
        super().__init__(turn)
        self._store = store
        self._thread = thread
        self._saving = asyncio.Lock()

    async def open(self, earlier_turns: Collection[str]) -> None:
        self._last_number = await self._store.count(self._thread)
        if self._last_number:
            self._keep(await self._store.find(self._thread, turns={self._turn, *earlier_turns}))

    async def recall(self, ids: Collection[str], fragments: Collection[str]) -> None:
        """Loads older evidence that has one of the ids, or contains one of the fragments."""
        missing = set(ids) - self.by_id.keys()
        if len(self.by_id) < self._last_number and (missing or fragments):
            self._keep(await self._store.find(self._thread, ids=missing, fragments=fragments))

    async def save(self) -> None:
        """Returns once all evidence so far is stored, even if another task is storing it."""
        async with self._saving:
            unsaved, self._unsaved = self._unsaved, []
            if unsaved:
                # A look-up that is cancelled here may hold the evidence of the turn's nodes.
                await asyncio.shield(self._store.save(self._thread, unsaved))
