"""Grafana's managed rules, each rewritten as one query of the store that it reads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stores.http import Reader
from stores.prometheus.rules import ActiveAlert, RuleDefinition, parse_alerts
from stores.types.telemetry import Source

_EXPRESSIONS = ("__expr__", "-100")
_REFERENCE = re.compile(r"\$\{([^}]+)\}|\$(\w+)")
_COMPARISON = re.compile(r"[<>]|[=!]=")
_LONGEST_QUERY = 20_000
_REDUCERS = {"mean": "avg", **{name: name for name in ("avg", "min", "max", "sum", "count")}}
_EVALUATORS = {
    "gt": "{q} > {0}",
    "lt": "{q} < {0}",
    "gte": "{q} >= {0}",
    "lte": "{q} <= {0}",
    "eq": "{q} == {0}",
    "ne": "{q} != {0}",
    "within_range": "{q} > {0} < {1}",
    "within_range_included": "{q} >= {0} <= {1}",
    "outside_range": "{q} < {0} or {q} > {1}",
    "outside_range_included": "{q} <= {0} or {q} >= {1}",
}


class GrafanaRuler:
    def __init__(self, reader: Reader, sources: Mapping[str, Source]) -> None:
        """`sources` maps the uid of each connected data source to its kind of store."""
        self._reader = reader
        self._sources = sources

    async def rules(self) -> list[RuleDefinition]:
        return await self._reader.get("api/ruler/grafana/api/v1/rules", self._parse)

    async def alerts(self) -> list[ActiveAlert]:
        return await self._reader.get("api/prometheus/grafana/api/v1/alerts", parse_alerts)

    def _parse(self, folders: Any, cut: bool) -> list[RuleDefinition]:
        groups = (group for folder in folders.values() for group in folder)
        rows = [row for group in groups for row in group.get("rules", ())]
        rows = rows[:-1] if cut else rows
        return [self._rule(row) for row in rows if not row["grafana_alert"].get("record")]

    def _rule(self, row: Any) -> RuleDefinition:
        rule, labels = row["grafana_alert"], row.get("labels") or {}
        stages = _Stages({stage["refId"]: stage for stage in rule["data"]})
        try:
            query = stages.condition(rule["condition"])
        except (LookupError, TypeError, ValueError, RecursionError):
            obstacle = "it uses a Grafana expression that I cannot write as a query"
            return RuleDefinition(rule["title"], "", labels=labels, obstacle=obstacle)
        source = self._sources.get(stages.uids.pop()) if len(stages.uids) == 1 else None
        if source is None:
            obstacle = "it reads a data source that I am not connected to"
            return RuleDefinition(rule["title"], "", labels=labels, obstacle=obstacle)
        return RuleDefinition(rule["title"], query, source, labels)


@dataclass(frozen=True, slots=True)
class _Stages:
    """A rule's queries and expressions by `refId`. `uids` gathers the data sources that it uses."""

    by_id: Mapping[str, Any]
    uids: set[str] = field(default_factory=set)

    def condition(self, ref: str) -> str:
        """Returns the condition as a query that has series only while the rule fires.

        Grafana fires on any value but 0, whereas Prometheus fires on any series.
        """
        model = self.by_id[ref]["model"]
        compares = model.get("type") in ("threshold", "classic_conditions") or (
            model.get("type") == "math" and _COMPARISON.search(model["expression"])
        )
        return self._query(ref) if compares else f"{self._query(ref)} != 0"

    def _query(self, ref: str) -> str:
        stage = self.by_id[ref]
        model = stage["model"]
        if stage["datasourceUid"] not in _EXPRESSIONS:
            self.uids.add(stage["datasourceUid"])
            # The line break ends a comment.
            return f"({model['expr']}\n)" if "#" in model["expr"] else f"({model['expr']})"
        match model["type"]:
            case "reduce":
                return self._reduced(model["expression"], model["reducer"])
            case "threshold":
                return _compared(self._query(model["expression"]), model["conditions"][0])
            case "classic_conditions":
                return self._classic(model["conditions"])
            case "math":
                text = model["expression"].replace("&&", " and ").replace("||", " or ")
                query = _REFERENCE.sub(lambda found: self._query(found[1] or found[2]), text)
                if len(query) <= _LONGEST_QUERY:
                    return f"({query})"
        raise ValueError(model["type"])

    def _reduced(self, ref: str, reducer: str) -> str:
        stage = self.by_id[ref := ref.removeprefix("$")]
        if reducer == "last" or (stage["model"].get("instant") and reducer != "count"):
            return self._query(ref)
        seconds = int(stage["relativeTimeRange"]["from"])
        return f"{_REDUCERS[reducer]}_over_time({self._query(ref)}[{seconds}s:])"

    def _classic(self, conditions: Any) -> str:
        query = ""
        for each in conditions:
            part = _compared(
                self._reduced(each["query"]["params"][0], each["reducer"]["type"]), each
            )
            joint = "or" if query and each["operator"]["type"] == "or" else "and on ()"
            query = f"({query} {joint} {part})" if query else part
        return query


def _compared(query: str, condition: Any) -> str:
    evaluator = condition["evaluator"]
    return f"({_EVALUATORS[evaluator['type']].format(*map(float, evaluator['params']), q=query)})"
