"""Scheduled jobs, as kube-state-metrics reports them, or as they report their own last success."""

import re

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import by_label, scheduled_job
from stores.types.telemetry import DAY, HOUR, MINUTE

_WORDS = ("job", "cron", "cronjob")
_UNLESS_SUSPENDED = "unless kube_cronjob_spec_suspend == 1"
_SCHEDULED = "$kube_cronjob_status_last_schedule_time"

# The naming convention of the textfile collector and the Pushgateway. Config reloads are left out,
# since they have no schedule.
LAST_SUCCESS = re.compile(
    r"(?!kube_|\w*(?:reload|config))(?P<stem>\w*?)_?"
    r"(?:last_(?:\w+_)?success(?:ful)?(?:_\w+?)??_(?:timestamp|time|unixtime)"
    r"|last_success|success_timestamp)(?:_seconds)?",
    re.ASCII,
)

CRON_JOBS = Component(
    "Kubernetes CronJob",
    "job",
    "$kube_cronjob_info",
    by_label("cronjob"),
    words=_WORDS,
    reporter="other",
    phrase="job {name}",
    checks=(
        common.flag(
            "failed",
            "warning",
            "failed its last run",
            f"count<by>({_SCHEDULED}"
            f" unless $kube_cronjob_status_last_successful_time >= {_SCHEDULED}"
            f" unless kube_cronjob_status_active > 0 {_UNLESS_SUSPENDED})",
            lasting=True,
        ),
        Check(
            gauge("late", "time since it should have started", "seconds", limit=15 * MINUTE),
            "warning",
            "should have started {value} ago",
            f"max<by>(time() - $kube_cronjob_next_schedule_time {_UNLESS_SUSPENDED})",
            rule="state",
        ),
    ),
)

JOBS = Component(
    "Kubernetes Job",
    "job",
    '$kube_job_owner{owner_kind!="CronJob"}',
    by_label("job_name"),
    words=_WORDS,
    reporter="other",
    phrase="job {name}",
    checks=(
        common.flag(
            "failed",
            "warning",
            "has failed",
            # A failed Job stays until somebody deletes it.
            'max<by>($kube_job_failed{condition="true"})'
            ' and max<by>($kube_job_owner{owner_kind!="CronJob"})'
            f" and max<by>(time() - $kube_job_status_start_time) < {DAY}",
        ),
    ),
)


def reporting_job(metric: str) -> Component | None:
    """Builds a component for a job's last-success timestamp. Returns None for any other metric."""
    found = LAST_SUCCESS.fullmatch(metric)
    if not found:
        return None
    # A smaller value is not a timestamp: it is a flag, or a job that has not run since a restart.
    succeeded = f"min<by>(${metric} > 1e9)"
    history = f"({succeeded})[15d:1h] @ end()"
    period = f"(max_over_time({history}) - min_over_time({history})) / (changes({history}) >= 2)"
    # Allow the age that it had at this time last week, for jobs that pause at weekends.
    last_week = f"time() - {7 * DAY} - min<by>(${metric} offset 7d > 1e9)"
    stale = Check(
        gauge("stale", "time since its last success", "seconds", limit=26 * HOUR),
        "warning",
        "last succeeded {value} ago",
        f"time() - {succeeded}",
        f"({last_week}) > ({period}) or {period}",
        rule="overdue",
    )
    return Component(
        "scheduled job",
        "job",
        f"${metric}",
        scheduled_job(found["stem"]),
        (stale,),
        words=_WORDS,
        reporter="other",
        phrase="job {name}",
    )
