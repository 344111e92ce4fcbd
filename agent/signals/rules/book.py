"""The known rules, and which of them an alert comes from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from guards.redaction import ANY_MASK
from stores.prometheus.rules import RuleDefinition


class RuleBook:
    """The alerting and recording rules that the servers have, by name."""

    def __init__(self, rules: Iterable[RuleDefinition] = ()) -> None:
        self.alerting: dict[str, list[RuleDefinition]] = defaultdict(list)
        self.recorded: dict[str, list[RuleDefinition]] = defaultdict(list)
        for rule in rules:
            (self.recorded if rule.is_recording else self.alerting)[rule.name].append(rule)

    def rules_for(
        self, name: str, labels: Mapping[str, str], expression: str = ""
    ) -> list[RuleDefinition]:
        """Returns the rules that may have sent an alert. One name often has a rule per severity.

        `expression` is from the alert's `generatorURL`. If it is complete it takes precedence,
        since it is the query that fired even if the rule has changed since.
        """
        named = self.alerting.get(name, [])
        rules = [rule for rule in named if _fits(rule, labels)] or named
        same = [rule for rule in rules if rule.query.split() == expression.split()]
        if not expression or same or (rules and is_damaged(expression)):
            return same or rules
        if expression.endswith("…"):
            return [RuleDefinition(name, "", obstacle="its expression arrived cut short")]
        added = rules[0].labels if rules else {"severity": labels.get("severity", "")}
        return [RuleDefinition(name, expression, rules[0].source if rules else "prometheus", added)]


def is_damaged(text: str) -> bool:
    """Whether the text was redacted or truncated before it got here."""
    return bool(ANY_MASK.search(text)) or text.endswith("…")


def series_labels(labels: Mapping[str, str], rule: RuleDefinition) -> dict[str, str]:
    """Returns an alert's labels, without those that its rule added and those that are damaged."""
    added = ("alertname", "alertstate", *rule.labels)
    return {k: v for k, v in labels.items() if k not in added and not is_damaged(v)}


def _fits(rule: RuleDefinition, labels: Mapping[str, str]) -> bool:
    return all("{{" in value or labels.get(k, value) == value for k, value in rule.labels.items())
