"""What the agent needs from a store of metrics."""

from typing import Protocol

from stores.http import MAX_BYTES
from stores.prometheus.rules import Ruler
from stores.samples import Samples
from stores.types.telemetry import Source, Window


class MetricStore(Ruler, Protocol):
    """One server that speaks Prometheus's API, or several that are read as one."""

    source: Source

    async def aclose(self) -> None: ...

    async def instant(
        self, query: str, time: float, *, fresh: float | None = None, max_bytes: int = MAX_BYTES
    ) -> Samples: ...

    async def range(
        self, query: str, window: Window, step: float, *, max_bytes: int = MAX_BYTES
    ) -> Samples: ...

    async def is_native_histogram(self, metric: str, time: float) -> bool: ...

    async def declared_types(self, metric: str) -> frozenset[str]: ...

    async def metric_names(self, window: Window, match: str = "") -> list[str]: ...

    async def label_names(self, window: Window, match: str = "") -> list[str]: ...

    async def label_values(self, name: str, window: Window, match: str = "") -> list[str]: ...
