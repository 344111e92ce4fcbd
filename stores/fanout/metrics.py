"""Several servers that speak Prometheus's API, read as one."""

import asyncio
import time
from collections.abc import Sequence

from stores.errors import BadQuery, TooLarge
from stores.fanout.base import Answers
from stores.fanout.pods import POD_LABELS, generated, pod_of
from stores.fanout.queried import Merge, QueriedFanOut, fullest, overlaid
from stores.fanout.roster import Survey, shards
from stores.fanout.sums import is_promql_sum
from stores.http import MAX_BYTES
from stores.namespaces import CLUSTER_LABELS, PLAIN_CLUSTER_LABELS, restrict_promql
from stores.prometheus.client import Prometheus
from stores.samples import Samples
from stores.types.environments import ENVIRONMENT_LABELS
from stores.types.telemetry import Series, Window

_EVERYTHING = '{__name__=~".+"}'
# Nearly every pod has one of these, however it is scraped.
_PODS = (
    f"count by ({', '.join((*POD_LABELS, *PLAIN_CLUSTER_LABELS))}) "
    '({__name__=~"up|target_info|kube_pod_status_ready|container_memory_working_set_bytes"})'
)
# Two sites may have the same addresses, but their processes did not start in the same second.
_PROCESSES = (
    "max by (job, instance) (process_start_time_seconds) or max by (job, instance) (0 * up)"
)
# Every server may scrape itself under the same name.
_TARGETS = 'count by (instance) (up{instance!~"(localhost|127[.]0[.]0[.]1):9090"})'


class MetricFanOut(QueriedFanOut[Prometheus]):
    async def instant(
        self, query: str, time: float, *, fresh: float | None = None, max_bytes: int = MAX_BYTES
    ) -> Samples:
        answers = await self._put(
            query, lambda client, text: client.instant(text, time, fresh=fresh, max_bytes=max_bytes)
        )
        return self._joined(query, answers, fullest)

    async def range(
        self, query: str, window: Window, step: float, *, max_bytes: int = MAX_BYTES
    ) -> Samples:
        answers = await self._put(
            query, lambda client, text: client.range(text, window, step, max_bytes=max_bytes)
        )
        return self._joined(query, answers, overlaid)

    async def is_native_histogram(self, metric: str, time: float) -> bool:
        answers = await self._ask(lambda client, _: client.is_native_histogram(metric, time))
        return any(answers.by_member.values())

    async def declared_types(self, metric: str) -> frozenset[str]:
        answers = await self._ask(lambda client, _: client.declared_types(metric))
        return frozenset().union(*answers.by_member.values())

    async def metric_names(self, window: Window, match: str = "") -> list[str]:
        return await self.label_values("__name__", window, match)

    async def label_names(self, window: Window, match: str = "") -> list[str]:
        answers = await self._put(self._match(match), lambda c, text: c.label_names(window, text))
        return self._names(answers)

    async def label_values(self, name: str, window: Window, match: str = "") -> list[str]:
        answers = await self._put(self._match(match), lambda c, q: c.label_values(name, window, q))
        return self._values(name, answers)

    def _joined(self, query: str, answers: Answers[Samples], merge: Merge) -> Samples:
        self._remember(query, answers)
        has_shards = len(shards(answers.by_member)) > 1
        return self._merged(answers, merge, is_sum=has_shards and is_promql_sum(query))

    def _match(self, match: str) -> str:
        return match or (_EVERYTHING if self._clusters else "")

    def _restricted(self, query: str, matchers: str) -> str:
        return restrict_promql(query, matchers)


async def survey_metrics(client: Prometheus) -> Survey:
    external, series, targets = await asyncio.gather(
        client.external_labels(), _series(client, _PODS), _series(client, _TARGETS)
    )
    places = {k: v for k, v in external.items() if k in (*CLUSTER_LABELS, *ENVIRONMENT_LABELS)}
    usual = (
        n for n in PLAIN_CLUSTER_LABELS if 2 * sum(n in s.labels for s in series) > len(series)
    )
    pods = generated(pod_of(each.labels) for each in series)
    processes = () if pods else await _series(client, _PROCESSES)
    fingerprints = (f"{sorted(each.labels.items())} {each.values[0]:.0f}" for each in processes)
    origins = frozenset(each.labels.get("instance", "") for each in targets)
    return Survey(places, next(usual, ""), pods, pods.union(fingerprints), origins)


async def _series(client: Prometheus, query: str) -> Sequence[Series]:
    """Returns the query's series, or none if the store rejects it. A survey is optional."""
    try:
        return (await client.instant(query, time.time())).series
    except (BadQuery, TooLarge):
        return ()
