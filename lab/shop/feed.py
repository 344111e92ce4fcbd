"""Writes the shops' telemetry into the stores: first their past, then live."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.servers.remote_write import Samples
from lab.servers.stores import Stores
from lab.shop.requests import LogLine
from lab.shop.shop import Shop
from lab.shop.workload import Array
from lab.tasks import together
from stores.types.telemetry import MINUTE

# Prometheus refuses samples more than an hour behind its newest.
_STRETCH = 50 * MINUTE
_SAMPLES_PER_REQUEST = 400_000
# A change in the cluster takes this long to reach the traffic. The lab's pods are ready at once,
# and a fix that quick cannot be told from a lucky second without errors just before it.
_TAKEOVER_SECONDS = 2


@dataclass
class Feed:
    shops: Sequence[Shop]
    stores: Stores
    # The time of the newest sample.
    written: float

    async def catch_up(self, step: float, until: float | None = None) -> None:
        """Writes a sample every `step` seconds, up to `until` or the present."""
        while (due := int(min((until or time.time()) - self.written, _STRETCH) // step)) > 0:
            await self._write(self.written + step * np.arange(1, due + 1), step)

    async def keep_up(self, step: float) -> None:
        """Follows the cluster from now on."""
        while True:
            await asyncio.sleep(self.written + step - time.time())
            # After a busy spell, fill in the missed samples, so that the series have no gap.
            await self.catch_up(step, until=time.time() - step)
            await self._tick()

    async def _tick(self) -> None:
        now = round(time.time(), 3)
        for shop in self.shops:
            await shop.follow(now + _TAKEOVER_SECONDS)
        await self._write(np.array([now]), now - self.written)

    async def _write(self, times: Array, step: float) -> None:
        for shop in self.shops:
            telemetry = await asyncio.to_thread(shop.telemetry, times, step)
            await together(
                self._write_samples(telemetry.samples), self._write_spans(telemetry.spans)
            )
            # Last, so that no line names a trace that cannot be found yet.
            shop.keep(telemetry.lines)
            if self.stores.loki and telemetry.lines:
                await self.stores.loki.write(_streams(shop.namespace, telemetry.lines))
        self.written = float(times[-1])

    async def _write_spans(self, spans: Sequence[dict[str, Any]]) -> None:
        await self.stores.jaeger.write(spans)
        if self.stores.tempo:
            await self.stores.tempo.write(spans)

    async def _write_samples(self, samples: Iterator[Samples]) -> None:
        batch = await asyncio.to_thread(_take, samples)
        while batch:
            # The next batch is made while Prometheus takes in this one.
            batch, _ = await asyncio.gather(
                asyncio.to_thread(_take, samples), self.stores.prometheus.write(batch)
            )


def _streams(namespace: str, lines: Sequence[LogLine]) -> list[dict[str, Any]]:
    by_pod = defaultdict(list)
    for line in lines:
        by_pod[line.service, line.pod].append([str(int(line.time * 1e9)), line.text])
    return [
        {"stream": {"namespace": namespace, "app": service, "pod": pod}, "values": values}
        for (service, pod), values in by_pod.items()
    ]


def _take(samples: Iterator[Samples]) -> list[Samples]:
    batch, size = [], 0
    while size < _SAMPLES_PER_REQUEST and (block := next(samples, None)):
        batch.append(block)
        # Labels weigh about as much as ten samples.
        size += np.size(block.values) + 10 * len(block.labels)
    return batch
