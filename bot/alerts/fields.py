"""Makes a redacted `Alert` of the labels, annotations and source link that a sender gave."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

import structlog

from agent.health.severity import severity_in
from agent.incidents.alerts import Alert
from agent.parsing.links import parse_link
from agent.wording import excerpt, sanitised
from bot.alerts.objects import object_and_part

log = structlog.get_logger()

MAX_LABELS = 50
LONGEST_LABEL = 300
LONGEST_TEXT = 1000
LONGEST_EXPRESSION = 10_000

NO_DATA = "its query returned no data"
_FAILED = "its query failed"
# Grafana sends these in place of a rule, with the rule's own name in the label `rulename`.
_NOTICES = {"DatasourceNoData": NO_DATA, "DatasourceError": _FAILED}
# The values of `grafana_state_reason`, which says that a state does not come from the condition.
_STATE_REASONS = {"NoData": NO_DATA, "Error": _FAILED}
_END_REASONS = {
    "MissingSeries": "its series disappeared",
    "Paused": "it was paused",
    "Updated": "it was edited",
    "RuleDeleted": "it was deleted",
}

# The label `secret` holds the name of a Kubernetes Secret, which redaction takes for its content.
_SECRET_NAME = r"[a-z]{1,20}\d?(?:[.-](?:[a-z]{1,20}\d?|\d{1,3}))*"
_SECRET_MATCHER = re.compile(rf'[{{,] ?secret ?= ?"({_SECRET_NAME})"(?= ?[,}}])')


def read_alert(
    labels: Mapping[str, str],
    annotations: Mapping[str, str],
    source: str,
    *,
    started_at: float,
    ended_at: float | None,
) -> Alert:
    """Returns the alert, redacted. `source` is its `generatorURL`."""
    name = labels.get("alertname", "")
    summary = " — ".join(filter(None, map(annotations.get, ("summary", "description", "message"))))
    if unevaluated := _why_unevaluated(name, annotations, firing=ended_at is None):
        # Drop the rule's own summary: it states a condition that was not measured.
        summary = annotations.get("Error", "")
    if name in _NOTICES:
        name = labels.get("rulename") or name
    page, _, anchor = annotations.get("runbook_url", "").partition("#")
    shown, expression = _redacted_labels(labels), _redacted_expression(expression_in(source))
    about, part = object_and_part(shown, expression)
    return Alert(
        fingerprint=digest(json.dumps(dict(labels), sort_keys=True)),
        name=excerpt(name, LONGEST_LABEL) or "An alert",
        started_at=started_at,
        ended_at=ended_at,
        summary=excerpt(summary, LONGEST_TEXT),
        labels=shown,
        expression=expression,
        runbook=excerpt(PurePosixPath(unquote(page.partition("?")[0])).stem, LONGEST_LABEL),
        runbook_anchor=excerpt(unquote(anchor), LONGEST_LABEL),
        severity=excerpt(severity_in(labels), LONGEST_LABEL),
        about=about,
        part=part,
        unevaluated=unevaluated,
    )


def expression_in(url: str) -> str:
    """Returns the query in a link to Prometheus's graph page, or in Loki's link to Explore."""
    link = parse_link(url)
    return link.queries[0].text if link and link.queries else ""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _why_unevaluated(name: str, annotations: Mapping[str, str], *, firing: bool) -> str:
    known = _STATE_REASONS if firing else _STATE_REASONS | _END_REASONS
    reasons = annotations.get("grafana_state_reason", "").split(", ")
    return _NOTICES.get(name) or next(filter(None, map(known.get, reasons)), "")


def _redacted_labels(labels: Mapping[str, str]) -> dict[str, str]:
    shown = [each for each in sorted(labels.items()) if not each[0].startswith("__")]
    if len(shown) > MAX_LABELS:
        log.warning("labels were left out of an alert", count=len(shown) - MAX_LABELS)
        # Keep the shortest names. Labels such as `pod` are short, and long ones are copied from an
        # object's labels.
        shown = sorted(sorted(shown, key=lambda each: len(each[0]))[:MAX_LABELS])
    return dict(_redacted_label(*each) for each in shown)


def _redacted_label(name: str, value: str) -> tuple[str, str]:
    """Redacts the two together, because it may be the name that marks the value as a secret."""
    if name == "secret" and re.fullmatch(_SECRET_NAME, value):
        return name, excerpt(value, LONGEST_LABEL)
    pair = f"{name.replace('=', '')[:LONGEST_LABEL]}={value}"
    name, _, value = excerpt(pair, 2 * LONGEST_LABEL).partition("=")
    return name, value


def _redacted_expression(expression: str) -> str:
    """Returns the expression redacted. Whitespace is kept, as comments and strings need it."""
    if len(expression) > LONGEST_EXPRESSION:
        return excerpt(expression, LONGEST_EXPRESSION)
    pieces: list[str] = []
    done = 0
    for matcher in _SECRET_MATCHER.finditer(expression):
        if sanitised(matcher[1]) == matcher[1]:
            pieces += sanitised(expression[done : matcher.start()]), matcher[0]
            done = matcher.end()
    return "".join([*pieces, sanitised(expression[done:])])
