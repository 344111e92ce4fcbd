"""What the sweep finds to work with in the sources that answer."""

import time
from collections.abc import Iterator, Mapping

from agent.sweep.discovery import Catalog, Discovery
from agent.sweep.reads import Reads, Shared
from agent.topology.config import ServiceConfig
from agent.wording import counted, listing
from bot.doctor.lines import Check, Status, error_text
from bot.doctor.services import service_lines
from stores.sources import Sources
from stores.types.telemetry import Source, source_title


async def check(
    sources: Sources, knowledge: ServiceConfig, deadlines: Mapping[Source, float]
) -> Check:
    reads = Reads(Shared(), deadlines)
    catalog = await Discovery(sources, knowledge).catalog(reads, time.time())
    for source, error in reads.failures.items():
        yield "warning", f"Could not read {source_title(source)}. {error_text(error)}"
    for gap in reads.gaps:
        yield "warning", f"Could not read {gap.title}: {gap.reason}."
    if services := catalog.known.services:
        names = listing(sorted({service.name for service in services}), 12)
        yield "ok", f"It knows {counted(len(services), 'service')}: {names}."
    else:
        yield "warning", "It found no services. Name them under [services] in oncall.toml."
    environments = catalog.known.environments
    if any(map(environments.leaves_open, catalog.workloads)):
        names = listing(sorted(environments.names), 8)
        fix = "Set ONCALL_CLUSTER to the connected one."
        yield "warning", f"Services run in several environments ({names}). {fix}"
    if sources.metrics and "prometheus" not in reads.failures:
        for line in (*service_lines(catalog), *_metrics(catalog, sources)):
            yield line
    if catalog.logs:
        yield "ok", f"Logs name their service in the label {catalog.logs.label}."
    elif sources.logs and sources.logs.source not in reads.failures:
        yield "warning", "No log label names a service. Add one, such as service_name or app."


def _metrics(catalog: Catalog, sources: Sources) -> Iterator[tuple[Status, str]]:
    metrics = catalog.metrics
    if metrics.unexamined:
        names = listing(metrics.unexamined, 4)
        yield "warning", f"There are too many request metrics to read them all. Left out: {names}."
    if not metrics.families:
        fix = "Give each service's queries under [services] in oncall.toml."
        yield "warning", f"It found no metric that counts requests. {fix}"
    clusters = {each.cluster for metric in metrics.metrics.values() for each in metric.members}
    names = listing(sorted(filter(None, clusters)), 8)
    for each in sources.clusters if any(clusters) else ():
        if each.name not in clusters:
            fix = "Set ONCALL_CLUSTER to the connected one."
            fix = fix if each.is_first else f"Rename [clusters.{each.name}] to one of those."
            yield "warning", f"Metrics name clusters ({names}). {fix}"
