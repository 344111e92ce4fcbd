"""Whether an alert and "what is wrong?" give the same cause, in recordings of the real stack.

    python -m benchmarks.alert_rules.agreement FOLDER... [-v]

Prometheus evaluates rules only in the present, so their past is worked out with range queries and
written back as the series that it would have written. Prometheus takes only an hour of that, so a
recording must be shorter.
"""

import argparse
import asyncio
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agent.detect.onset import stretches
from agent.incidents.alerts import Alert
from agent.signals.measurement import Grid
from agent.sweeper import Sweeper
from benchmarks.alert_rules.rule_sets import PublicRule, write_rules
from benchmarks.real_stack import Answer, ask, healthy_moments
from lab.servers.remote_write import STALE, Samples
from lab.stack.replay import Replay, replay
from lab.sweeping import PATIENT, clients, findings_text, scope_at
from stores.sources import Sources
from stores.types.telemetry import DAY, Window

_FOR_SECONDS = 30
_STEP = 5


def _share(by: str, metric: str, matcher: str) -> str:
    return f"sum by ({by}) (rate({metric}{{{matcher}}}[1m])) / sum by ({by}) (rate({metric}[1m]))"


def _p95(metric: str) -> str:
    return f"histogram_quantile(0.95, sum by (job, le) (rate({metric}_bucket[1m]))) > 0.5"


_BACKENDS, _WEB = "haproxy_backend_http_responses_total", "http_request_duration_seconds"
# What a small team would write.
_RULES = {
    "InstanceDown": "up == 0",
    "BackendErrors": _share("proxy", _BACKENDS, 'code="5xx"') + " > 0.05",
    "BackendRejections": _share("proxy", _BACKENDS, 'code="4xx"') + " > 0.2",
    "WebErrors": _share("job", f"{_WEB}_count", 'status_code=~"5.."') + " > 0.03",
    "ApiErrors": _share("job", "http_requests_total", 'status="5xx"') + " > 0.05",
    "FlaskErrors": _share("job", "flask_http_request_total", 'status=~"5.."') + " > 0.05",
    "SlowRequests": _p95(_WEB),
    "SlowFlaskRequests": _p95("flask_http_request_duration_seconds"),
    "TrafficLost": f"sum by (job) (rate({_WEB}_count[1m]))"
    f" < 0.3 * sum by (job) (rate({_WEB}_count[1m] offset 2m))",
    "PostgresDown": "pg_up == 0",
    "PostgresConnections": "sum by (job, instance) (pg_stat_activity_count)"
    " / on (job, instance) pg_settings_max_connections > 0.8",
    "PostgresLongTransaction": "max by (job, instance) (pg_stat_activity_max_tx_duration) > 30",
    "RedisDown": "redis_up == 0",
    "RedisFull": "redis_memory_used_bytes / (redis_memory_max_bytes > 0) > 0.9",
    "QueueBacklog": "sum by (queue) (rabbitmq_queue_messages) > 30",
    "DiskAlmostFull": "node_filesystem_avail_bytes / node_filesystem_size_bytes < 0.1",
    "CertificateExpiring": "probe_ssl_earliest_cert_expiry - time() < 7 * 86400",
    "ProbeFailed": "probe_success == 0",
    "BackupStale": "time() - backup_last_success_timestamp_seconds > 36 * 3600",
}


@dataclass(frozen=True)
class Firing:
    labels: Mapping[str, str]
    window: Window


async def backfill(run: Replay, sources: Sources) -> list[Firing]:
    assert sources.metrics is not None
    window = Window(run.truth.start + run.shift, run.truth.end + run.shift)
    grid = Grid.over(window, round(window.seconds / _STEP))
    times, waited = grid.times, round(_FOR_SECONDS / grid.step)
    found, blocks = [], []
    for name, query in _RULES.items():
        for series in (await sources.metrics.range(query, grid.window, grid.step)).series:
            labels = {**series.labels, "__name__": "ALERTS", "alertname": name, "severity": "page"}
            values = np.full((3, len(times)), STALE)
            for start, end in stretches(np.isfinite(grid.place(series))):
                fires = min(start + waited, end)
                values[0, start:fires], values[1, fires:end] = 1, 1
                values[2, start:end] = round(times[start])
                if fires < end:
                    own = {k: v for k, v in labels.items() if k != "__name__"}
                    found.append(Firing(own, Window(times[fires], times[end - 1])))
            states = [{**labels, "alertstate": state} for state in ("pending", "firing")]
            blocks.append(
                Samples([*states, {**labels, "__name__": "ALERTS_FOR_STATE"}], times, values)
            )
    if blocks:
        await run.stores.prometheus.write(blocks)
    return found


async def ask_under(sources: Sources, firing: Firing, now: float) -> Answer:
    name, labels, start = firing.labels["alertname"], dict(firing.labels), firing.window.start
    alert = Alert(name=name, started_at=start, labels=labels, expression=_RULES[name])
    inquiry = alert.inquiry(alert.text, scope_at(now))
    sweep = await Sweeper(sources, {}, PATIENT).sweep(inquiry)
    first = sweep.suspects[0].service if sweep.suspects else ""
    return Answer(sweep.verdict, first, findings_text(sweep))


async def outcomes(folder: Path, rules: Sequence[Path], verbose: bool) -> AsyncIterator[str]:
    async with replay(folder, rule_files=rules) as run, clients(run.stores) as sources:
        fired = await backfill(run, sources)
        for moment in healthy_moments(run.truth):
            answer = await ask(sources, moment + run.shift)
            yield "healthy windows with a suspect" if answer.first_suspect else "calm windows"
        for fault in run.truth.faults:
            now, onset = fault.ask + run.shift, fault.onset + run.shift
            bare = await ask(sources, now)
            yield "bare question right" if bare.blames(fault.cause) else "bare question wrong"
            own = [each for each in fired if onset <= each.window.start <= now <= each.window.end]
            answers = [(each.labels, await ask_under(sources, each, now)) for each in own]
            print(f"{fault.kind:22} bare: {bare.first_suspect} (true: {fault.cause.names[0]})")
            for labels, answer in answers:
                agrees = answer.first_suspect == bare.first_suspect
                about = " ".join(v for k, v in labels.items() if k not in ("severity", "instance"))
                print(f"    {'same ' if agrees else 'OTHER'} {about}: {answer.first_suspect}")
                if verbose:
                    print(f"\n{answer.text}\n")
                yield "alerts that agree" if agrees else "alerts that differ"
                if answer.is_all_clear:
                    yield "all-clears under an alert"
            same = all(answer.first_suspect == bare.first_suspect for _, answer in answers)
            yield (
                f"faults {'that agree' if same else 'that differ'}"
                if own
                else "faults with no alert"
            )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="print the findings")
    given = parser.parse_args()
    rules = [PublicRule(name, query, {"severity": "page"}) for name, query in _RULES.items()]
    with tempfile.TemporaryDirectory() as folder:
        # They are loaded for the rules API, and are not due while the benchmark runs.
        file = write_rules(Path(folder, "rules.json"), rules, seconds=365 * DAY)
        counts = Counter(
            [o for f in given.folders async for o in outcomes(f, [file], given.verbose)]
        )
    print(", ".join(f"{name}: {count}" for name, count in sorted(counts.items())))


if __name__ == "__main__":
    asyncio.run(main())
